"""The benchmark's tools work. How fast anything is, is for the benchmark to say."""

from contextlib import AsyncExitStack

import pytest

from loadtest.bench import figures, servers, tables
from loadtest.bench.generator import MOVES, BenchClient, joined
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.draw import words
from sapper_engine.rules.money import COIN, OPENING_BALANCE
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.engine.play import record_of, shown


@pytest.fixture(scope="module")
def product():
    with servers.product() as server:
        yield server


async def test_the_baseline_does_the_work_of_a_real_round():
    rules, balance = Variant(Pattern).rules({"mines": 3}, COIN), OPENING_BALANCE
    start = {"op": "start", "game": "pattern", "stake": COIN, "options": {"mines": 3}, "client_seed": "a"}
    with servers.baseline() as server:
        async with joined(server, 1) as (_, [player]):
            for _ in range(30):
                replies = [reply for reply in await player.batch([start, *MOVES]) if reply["ok"]]
                played = Round(rules, words(replies[-1]["round"]["proof"]["server_seed"], "a"))
                for move, reply in zip(MOVES, replies[1:], strict=False):
                    played.play(move["cell"]) if "cell" in move else played.bank()
                    derived = shown(played) if played.is_open else record_of(played, "", "a")
                    for name in ("quote", "eligible", "support") if played.is_open else ("payout", "mines"):
                        assert reply["round"][name] == derived[name]
                balance += played.payout - COIN
                assert replies[-1]["balance"] == balance


@pytest.mark.parametrize("way", [BenchClient.move_by_move, BenchClient.repeating])
async def test_the_generator_plays_the_rounds_that_it_counts(product, way):
    async with joined(product, 4) as load:
        usage = await load.flat_out(80, way)
        histories = [(await each.request("history", limit=100))["rounds"] for each in load.clients]
    assert usage.rounds == sum(map(len, histories)) == 80
    assert {len(ended["revealed"]) for ended in histories[0] if ended["payout"]} == {3}


async def test_a_request_that_is_late_is_timed_from_when_it_was_due(product):
    async with joined(product, 1) as load:
        # Some 200 requests, all due within the first two microseconds.
        usage, latencies = await load.paced(rate=1e8, seconds=2e-6)
    assert latencies == sorted(latencies)
    assert len(latencies) >= usage.rounds > 0


async def test_a_reveal_is_followed_to_every_seat_and_watcher(product):
    async with AsyncExitStack() as stack:
        await (table := tables.PacedTable()).open(stack, product, "watched", watchers=3)
        boards = await table.play(interval=0.01, seconds=0.2)
    assert 0 < boards <= len(table.to_seats) <= 3 * boards
    assert all(0 < seats <= everyone for seats, everyone in zip(table.to_seats, table.to_all, strict=True))


def test_the_table_says_which_targets_are_missed():
    found = [
        figures.under("cost", [0.2, 0.3, 0.26], 0.25, ".2f"),
        figures.under("memory", [6000], 7000, ",.0f KiB"),
        figures.noted("p99", [figures.p99_ms([n / 1000 for n in range(1, 201)])], ".0f ms"),
    ]
    assert figures.markdown([("solo", found)]).splitlines()[2:] == [
        "| `solo` | cost | 0.26 (0.20–0.30) | under 0.25 | **no** |",
        "|  | memory | 6,000 KiB | under 7,000 KiB | yes |",
        "|  | p99 | 198 ms |  |  |",
    ]
