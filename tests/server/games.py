"""Small games for the server's tests, and what they will deal."""

import hmac
from fractions import Fraction

from sapper import Chance, Choice, Game, Paid, Text
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from tests.server.wire import COIN

DARE = {"op": "start", "game": "dare", "stake": COIN}


class Dare(Game):
    """A card is shown. Call, or raise once and call. A coin then pays 1.9 times all that was staked."""

    name, moves, max_win, max_staked = "dare", ("call", "raise"), 4, 2

    def start(self):
        return "deal", 1

    def node(self, state):
        step, stakes = state
        if step == "deal":
            return Chance([(1, ("red", 1)), (1, ("black", 1))])
        if step == "flip":
            return Chance([(1, ("won", stakes)), (1, ("lost", stakes))])
        if step in ("won", "lost"):
            return Paid(Fraction(19, 10) * stakes * (step == "won"))
        if stakes == 2:
            return Choice({"call": ("flip", 2)})
        return Choice({"call": ("flip", 1), "raise": (step, 2)}, costs={"raise": 1})

    def scene(self, state):
        return [Text(state[0])]


def wins_dare(server_seed, client_seed=""):
    """The coin is the top bit of the second word."""
    return hmac.digest(server_seed.encode(), f"{client_seed}:0:0".encode(), "sha256")[4] < 128


def offering(*games):
    """These beside `pattern`, without the wait for their edge checks."""
    return {game.name: Variant(game, allow_player_edge=True) for game in (SHIPPED["pattern"], *games)}
