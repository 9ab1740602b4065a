"""A slot with five reels of 32 stops, ten lines, a wild and a scatter.

sapper odds --game examples/orchard.py --sheet
sapper serve --game examples/orchard.py
"""

from sapper import Slot


class Orchard(Slot):
    """Three or more of a kind pay from the left, on ten lines that share your stake. The joker stands for
    any fruit, bell or gem. Three or more stars pay wherever they are.
    """

    name = "orchard"
    reels = (
        "🍒 🍋 🍇 🍊 🍒 🔔 🍋 🃏 🍊 🍒 🍇 🍋 💎 🍒 🍊 ⭐ 🍋 🍒 🔔 🍊 🍇 🍋 🍒 💎 🍊 🍋 🍇 🍒 🔔 🍊 🍋 🍒",
        "🍋 🍒 🃏 🍊 🍇 🍒 🍋 🔔 🍊 🍒 💎 🍋 🍇 🍒 ⭐ 🍊 🍋 🃏 🍒 🔔 🍇 🍊 🍋 🍒 💎 🍊 🍇 🍋 🍒 🔔 🍊 🍒",
        "🍊 🍇 🍒 🍋 💎 🍊 🍒 🃏 🍋 🔔 🍒 🍇 🍊 ⭐ 🍋 🍒 🔔 🍊 🍇 🍒 🍋 🃏 🍊 🍒 💎 🍋 🍇 🍒 🍊 🔔 🍋 🍒",
        "🍇 🍒 🍊 🔔 🍋 🍒 ⭐ 🍊 🍇 🍋 🃏 🍒 🍊 💎 🍋 🍒 🍇 🔔 🍊 🍋 🍒 🃏 🍇 🍊 🍒 🍋 💎 🍒 🔔 🍊 🍋 🍒",
        "🔔 🍒 🍋 🍊 🍇 🃏 🍒 🍋 💎 🍊 🍒 🍇 🍋 🔔 🍒 🍊 ⭐ 🍋 🍇 🍒 🍊 💎 🍋 🍒 🔔 🍊 🍇 🍋 🍒 🍊 🍋 🍒",
    )
    # The row that each line takes on each reel.
    lines = (
        (1, 1, 1, 1, 1), (0, 0, 0, 0, 0), (2, 2, 2, 2, 2), (0, 1, 2, 1, 0), (2, 1, 0, 1, 2),
        (0, 0, 1, 2, 2), (2, 2, 1, 0, 0), (1, 0, 0, 0, 1), (1, 2, 2, 2, 1), (1, 0, 1, 2, 1),
    )  # fmt: skip
    wild = "🃏"
    scatter = "⭐"
    pays = {
        "🍒": {3: 4, 4: 12, 5: 40},
        "🍋": {3: 5, 4: 20, 5: 60},
        "🍊": {3: 6, 4: 20, 5: 75},
        "🍇": {3: 10, 4: 50, 5: 150},
        "🔔": {3: 20, 4: 75, 5: 300},
        "💎": {3: 50, 4: 200, 5: 1000},
        "⭐": {3: 5, 4: 20, 5: 200},
    }
