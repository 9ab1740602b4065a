"""Rules and rounds for tests."""

from sapper_engine.games.catalogue import SHIPPED, recorded
from sapper_engine.rules import replay
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round, proof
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


def record_of(played, server_seed, client_seed="abc"):
    return {
        "id": f"r-{server_seed[:8]}",
        **played.describe(),
        "proof": proof(server_seed, client_seed, commit(server_seed)),
    }


def find_record(rules, policy, status):
    """The first round, over fixed seeds, that ends so."""
    for number in range(1000):
        seed = commit(f"{rules.name} {rules.variant.settings} {number}")
        played = play(rules, policy, words(seed, "abc"))
        if played.status == status:
            return record_of(played, seed)
    raise AssertionError(f"no round was {status}")
