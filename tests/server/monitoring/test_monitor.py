import asyncio
import json

import pytest

from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.variant import Variant
from sapper_server.errors import Unavailable
from tests.cli.in_process import sapper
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
    for _ in range(300):
        me = await player(server)
        await me.frame([START, reveal(0)])
        await me.socket.close()
    await eventually(lambda: not server.worker.ownership.owners)
    now = await reading(server)
    assert (now["paid_rtp"], now["rounds"], now["observations"], now["alarm"]) == (0, 300, 300, False)
    assert abs(now["expected_rtp"] - 0.96) < 1e-6
    assert 0.7 < now["band"][0] < now["scored_rtp"] < now["band"][1]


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
        await server.worker.evidence.exchange()
    now = await reading(second)
    assert (now["rounds"], now["observations"], now["since"]) == (60, 60, before["since"])
    assert now["paid_rtp"] == pytest.approx(ONE_REVEAL / COIN)


async def test_evidence_whose_answer_was_lost_counts_once(server, monkeypatch):
    keeper, client = server.worker.evidence, server.worker.store.client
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
    assert (await monitor("--reset", "patern")).refused("there is no game 'patern'")

    await play_wins(second)
    reset = await monitor("--reset", "pattern", "--json")
    assert (reset.code, reset.json()["games"]["cascade"]["rounds"]) == (0, 1)
    await second.worker.evidence.exchange()
    now = await reading(second)
    assert (now["rounds"], now["alarm"]) == (0, False)

    db.hset("sapper:{evidence}:games", "gone:0", "junk")
    assert (await monitor()).refused("--reset all")
    assert (await monitor("--reset", "all", "--json")).json()["games"]["cascade"]["rounds"] == 0
