from collections import Counter

import pytest

from sapper.commands.load.results import LoadCounts
from sapper.commands.load.scenarios import SCENARIOS, GameFlags, rows_of
from sapper.loading.server_games import ServedGames
from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.protocol.showing import show_game
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.tally import Tally

OFFERED = ServedGames({name: show_game(Variant(game)) for name, game in SHIPPED.items()}, None)
USUAL = GameFlags(None, {}, "1", ())
# Churn plays `first:1` at three mines, where 422 of the 524 boards win.
ROWS = {"churn": rows_of(SCENARIOS["churn"], OFFERED, USUAL)}
PRIZE = 1_192_037


def results(wins, losses, slow=0):
    counted = LoadCounts({"churn": [tally := Tally()]})
    tally.count(PRIZE, 10**6, wins)
    tally.count(0, 10**6, losses)
    for number in range(200):
        counted.count("reveal", slow=number < slow, failed=False)
    return counted


def faults(counted):
    return counted.faults(counted.returns(ROWS), max_p99=5)


def test_a_return_outside_its_band_fails():
    assert faults(results(4220, 1020)) == []
    assert faults(results(4000, 1240)) == ["RTP of pattern first:1 in churn is outside its pass band"]


def test_one_request_in_a_hundred_may_be_slow():
    assert faults(results(422, 102, slow=2)) == []
    assert faults(results(422, 102, slow=3)) == ["p99 of reveal is over 5 ms: 3 of 200 took longer"]


def test_requests_without_a_round_fail():
    assert faults(results(0, 0)) == ["no round was played to its end"]


def test_the_workers_results_add_up():
    total, other = results(4, 1, slow=1), results(3, 2, slow=2)
    other.errors, other.wallets = 1, 2
    total.add(LoadCounts.unpack(other.pack()))
    tally = Tally(Counter({PRIZE: 7, 0: 3}), Counter({(PRIZE, 10**6): 7, (0, 10**6): 3}))
    assert total == LoadCounts({"churn": [tally]}, {"reveal": 400}, {"reveal": 3}, errors=1, wallets=2)


def test_the_mix_has_every_game_and_the_hot_path_the_largest_supports():
    mix, hot = (rows_of(SCENARIOS[name], OFFERED, USUAL) for name in ("mix", "hot"))
    assert {row.rules.name for row in mix} == set(SHIPPED)
    assert {row.rules.options["mines"] for row in hot} == {5, 6}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (USUAL._replace(game="ladder"), "can't be played at a table"),
        (USUAL._replace(stake="1001"), "at most"),
    ],
)
def test_what_no_user_could_play_is_refused(choice, message):
    with pytest.raises(SapperError, match=message):
        rows_of(SCENARIOS["tables"], OFFERED, choice)
