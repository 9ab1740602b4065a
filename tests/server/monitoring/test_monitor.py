import asyncio
import json

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.round import take_up
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.score import Score
from sapper_server.errors import Unavailable
from tests.cli.in_process import sapper
from tests.games.loading import variant, write_game
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.wire import BANK, COIN, START, eventually, get, metric, player, reveal


async def reading(server):
    return json.loads((await get(server, "/status"))[1])["games"]["pattern"]


async def test_metrics_count_what_happened(server):
    me = await player(server)
    await me.frame([START, reveal(0), BANK, START, reveal(MINE), BANK])
    expected = {
        'sapper_rounds_total{game="pattern",status="banked"}': 1,
        'sapper_rounds_total{game="pattern",status="lost"}': 1,
        'sapper_stakes_micros_total{game="pattern"}': 2 * COIN,
        'sapper_payouts_micros_total{game="pattern"}': ONE_REVEAL,
        'sapper_errors_total{code="no_round"}': 1,
        'sapper_rtp{game="pattern",kind="paid"}': ONE_REVEAL / (2 * COIN),
        'sapper_rtp_alarm{game="pattern"}': 0,
        "sapper_frame_seconds_count": 2,
        "sapper_connections": 1,
    }
    assert {name: await metric(server, name) for name in expected} == expected
    await eventually(lambda: metric(server, "sapper_loop_lag_seconds_count"))


async def test_a_rigged_draw_raises_the_alarm_and_it_stays(make_server, caplog):
    server = await make_server(seeds=rigged())
    me = await player(server)
    for _ in range(15):
        await me.frame([START, reveal(0), BANK] * 20)
    assert (await reading(server))["alarm"]
    assert "RTP alarm" in caplog.text
    for _ in range(3):
        await me.frame([START, reveal(MINE)] * 24)
    now = await reading(server)
    assert now["band"][0] < now["scored_rtp"] < now["band"][1]
    assert now["alarm"]


async def test_walking_away_from_every_win_moves_what_was_paid_but_not_the_score(make_server):
    server = await make_server(games={"pattern": Variant(Pattern)})
    for _ in range(150):
        me = await player(server)
        await me.frame([START, reveal(0)])
        await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    now = await reading(server)
    assert (now["paid_rtp"], now["rounds"], now["observations"], now["alarm"]) == (0, 150, 150, False)
    assert abs(now["expected_rtp"] - 0.96) < 1e-6
    assert (now["verdict"], now["rounds_needed"]) == ("pass", 0)
    assert 0.6 < now["band"][0] < now["scored_rtp"] < now["band"][1]


async def test_the_status_says_how_many_rounds_a_verdict_still_needs(make_server):
    server = await make_server(games={"dice": Variant(SHIPPED["dice"])})
    me = await player(server)

    async def after(rounds):
        await me.ask("chain", rounds=rounds)
        await me.ask("repeat", game="dice", stake=COIN, rounds=rounds, options={"chance": 25})
        return json.loads((await get(server, "/status"))[1])["games"]["dice"]

    early = await after(100)
    assert (early["rounds"], early["observations"], early["verdict"]) == (100, 100, "too few rounds to tell")
    assert (await after(early["rounds_needed"] // 2))["verdict"] == "too few rounds to tell"
    assert (await after(early["rounds_needed"]))["verdict"] == "pass"


async def test_a_users_game_with_further_stakes_is_scored_against_all_that_it_took(make_server, tmp_path):
    node = "Choice({'go': 1}, bank=0, costs={'go': 2}) if state == 0 else Paid(Fraction(3, 2))"
    server = await make_server(
        games={"mine": Variant(load_game(str(write_game(tmp_path, node, "max_staked = 3"))))}
    )
    await (await player(server)).ask("start", game="mine", stake=COIN, moves=["go"])
    await server.worker.rtp.catch_up()
    found = server.worker.rtp.readings()["mine"]
    assert (found.paid_rtp, found.expected_rtp, found.scored_rtp) == (0.5, 0.5, 0.5)


async def play_wins(server, frames=1):
    me = await player(server)
    for _ in range(frames):
        await me.frame([START, reveal(0), BANK] * 20)


async def test_evidence_outlives_its_server_until_the_settings_change(make_server):
    first = await make_server(seeds=rigged())
    await play_wins(first)
    before = await reading(first)
    await first.stop()
    changed = await make_server(games={"pattern": Variant(Pattern, {"rtp": "0.9"})})
    assert (await reading(changed))["rounds"] == 0
    second, third = await make_server(seeds=rigged()), await make_server(seeds=rigged())
    assert await reading(second) == before
    assert await metric(second, 'sapper_rounds_total{game="pattern",status="banked"}') == 0
    await play_wins(second)
    await play_wins(third)
    for server in (second, third, second):
        await server.worker.rtp.exchange()
    now = await reading(second)
    assert (now["rounds"], now["observations"], now["since"]) == (60, 60, before["since"])
    assert now["paid_rtp"] == pytest.approx(ONE_REVEAL / COIN)


async def test_evidence_whose_answer_was_lost_counts_once(server, monkeypatch):
    keeper, client = server.worker.rtp, server.worker.store.client
    run = client.run

    async def lose_the_answer(script, keys, *arguments, **options):
        answer = await run(script, keys, *arguments, **options)
        if "evidence" in keys[0]:
            raise Unavailable
        return answer

    with monkeypatch.context() as patch:
        patch.setattr(client, "run", lose_the_answer)
        for _ in range(2):
            await play_wins(server)
            with pytest.raises(Unavailable):
                await keeper.exchange()
    for _ in range(2):
        await keeper.exchange()
        assert (await reading(server))["rounds"] == 40


async def test_an_alarm_outlives_its_server_until_it_is_reset(make_server, redis_url, db):
    def monitor(*flags):
        return asyncio.to_thread(sapper, "monitor", "--redis", redis_url, *flags)

    first = await make_server(seeds=rigged())
    await play_wins(first, 15)
    await (await player(first)).start("cascade")
    assert (await reading(first))["alarm"]
    await first.stop()
    second = await make_server(seeds=rigged())
    assert await metric(second, 'sapper_rtp_alarm{game="pattern"}') == 1
    shown = await monitor()
    assert (shown.code, "119.2%" in shown.out) == (1, True)
    assert ("too few" in shown.out, "more rounds for a verdict" in shown.out) == (True, True)
    assert "there is no game 'patern'" in (await monitor("--reset", "patern")).err

    await play_wins(second)
    reset = await monitor("--reset", "pattern", "--json")
    assert (reset.code, reset.json()["games"]["cascade"]["rounds"]) == (0, 1)
    await second.worker.rtp.exchange()
    now = await reading(second)
    assert (now["rounds"], now["alarm"]) == (0, False)

    db.hset("sapper:{evidence}:games", "gone:0", "junk")
    assert "--reset all" in (await monitor()).err
    assert (await monitor("--reset", "all", "--json")).json()["games"]["cascade"]["rounds"] == 0


@pytest.mark.parametrize(
    ("name", "moves"), [("dice", []), ("towers", [0, 1, "bank"]), ("wheel", ["spin", "spin", "bank"])]
)
async def test_each_round_of_a_repeat_is_scored_as_if_it_had_come_alone(make_server, name, moves):
    game = Variant(SHIPPED[name]) if name in SHIPPED else variant(name)
    server, rules = await make_server(games={name: game}), game.rules({}, COIN)
    me, alone = await player(server), Score()
    await me.ask("chain", rounds=60)
    await me.ask("repeat", game=name, stake=COIN, rounds=60, moves=moves)
    for stored in (await me.ask("history", limit=100))["rounds"]:
        alone.round(take_up(rules, stored["proof"]["server_seed"], "", stored["moves"]), iter(()))
    await server.worker.rtp.catch_up()
    found, expected = server.worker.rtp.readings()[name], alone.expected_return / alone.staked
    assert (found.rounds, found.observations) == (60, alone.observations)
    assert found.scored_rtp == pytest.approx(expected * (1 + alone.surplus / alone.expected))


async def test_each_move_of_a_users_game_is_scored_once(make_server):
    server = await make_server(games={"retry": variant("retry")})
    me = await player(server)
    for _ in range(2):
        await me.frame([{**START, "game": "retry"}, *[{"op": "move", "move": "wait"}] * 20])
        await me.ask("move", move="wait")
        await me.ask("bank")
    await server.worker.rtp.catch_up()
    assert server.worker.rtp.readings()["retry"][:2] == (2, 42)
