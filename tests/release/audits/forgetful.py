import sapper


class Alternating:
    """It has a memory, so it is played by the plain engine and scored."""

    rounds = 0

    def move(self, view):
        self.rounds += not view.steps
        return sapper.BANK if view.steps > self.rounds % 3 else view.eligible[-1]
