from sapper_engine.rules.money import COIN
from sapper_engine.statistics.tally import Tally


def tally_of(counts):
    """From the rounds of each payout at a stake of one coin, or of each payout with what was staked."""
    tally = Tally()
    for outcome, rounds in dict(counts).items():
        tally.count(*(outcome if isinstance(outcome, tuple) else (outcome, COIN)), rounds)
    return tally
