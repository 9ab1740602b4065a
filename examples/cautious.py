"""A custom policy. Try it with: sapper odds --policy examples/cautious.py"""

import sapper


class Cautious:
    """Take the safest cell, and bank once even that one has a risk above one in five."""

    def move(self, view):
        cell = max(view.eligible, key=view.chance)
        if view.steps > 0 and view.chance(cell) < 0.8:
            return sapper.BANK
        return cell
