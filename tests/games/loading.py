"""The games of `kinds.py`, as a user would name them."""

from pathlib import Path

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.rules.money import COIN
from sapper_engine.rules.variant import Variant

FILE = Path(__file__).with_name("kinds.py")
KINDS = ["tower", "guess", "coin", "gauntlet", "wheel", "flips", "lottery", "maze", "craps", "retry"]
# A node for `write_game`. Its first move has too many outcomes for exact odds, and its second is a mistake.
WIDE_THEN_BROKEN = (
    "Chance((1, n) for n in range(2, 3000)) if state == 1 else Paid(0.5) if state < 0 "
    "else Choice({'go': -1 if state else 1}, bank=1)"
)


@pytest.fixture(autouse=True)
def without_fresh_processes(monkeypatch):
    """For a module of tests that load many games, and are not about whether those repeat themselves."""
    monkeypatch.setattr("sapper.loading.games.check_repeatable", lambda *_: None)


def flag(name):
    """What follows `--game`."""
    return f"{FILE}:{name.title()}"


def variant(name, **settings):
    return Variant(load_game(flag(name)), settings, allow_player_edge=True)


def rules(name, stake=COIN, **options):
    return variant(name).rules(options, stake)


def write_game(folder, node, more="", name="mine"):
    """A file whose game starts in state 0, and has this expression as its node. It is on line 10."""
    path = folder / f"{name}.py"
    path.write_text(
        "from fractions import Fraction\n"
        "from sapper import Chance, Choice, Game, Option, Paid\n"
        "class Mine(Game):\n"
        f"    name = {name!r}\n"
        "    moves = ('go',)\n"
        "    max_win = 10\n"
        "    def start(self):\n"
        "        return 0\n"
        "    def node(self, state):\n"
        f"        return {node}\n"
        f"    {more}\n"
    )
    return path
