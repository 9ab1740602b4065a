"""Rules and rounds for tests."""

import msgspec

from sapper_engine.games.catalogue import SHIPPED, recorded
from sapper_engine.protocol import replay
from sapper_engine.protocol.shapes import Proof
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.contract import Game
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from sapper_engine.rules.view import View

DEFAULT_GAMES = {name: Variant(game) for name, game in SHIPPED.items()}


def check_round(record):
    return replay.check_round(record, recorded)


def rules_of(name, stake=COIN, settings=None, **options):
    return (Variant(SHIPPED[name], settings) if settings else DEFAULT_GAMES[name]).rules(options, stake)


def play(rules, policy, source):
    played = Round(rules, source)
    while played.is_open:
        if moves := policy.choices(View(rules, played.state, len(played.moves))):
            played.play(moves[0])
        else:
            played.bank()
    return played


def as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def shown(played, **more):
    """A round on the wire, without a proof."""
    return as_json(show_round(played, "r", **more))


def record_of(played, server_seed, client_seed="abc"):
    proof = Proof(server_seed, client_seed, 0, commit(server_seed))
    return as_json(show_round(played, f"r-{server_seed[:8]}", proof))


def rolled(*draws):
    """Words that give these pairs of a draw and its total."""
    return iter([(2 * drawn + 1) * 2**31 // total for drawn, total in draws])


def find_record(rules, policy, status):
    """The first round, over fixed seeds, that ends so."""
    for number in range(1000):
        seed = commit(f"{rules.name} {rules.variant.settings} {number}")
        played = play(rules, policy, words(seed, "abc"))
        if played.status == status:
            return record_of(played, seed)
    raise AssertionError(f"no round was {status}")


def game_of(node, **members):
    """A game that starts in state 0, and has this function of the game and a state as its node."""
    usual = {"name": "mine", "moves": ("go", "stop"), "max_win": 10, "start": lambda _: 0}
    return Variant(type("Mine", (Game,), usual | {"node": node} | members))
