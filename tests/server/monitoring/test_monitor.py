import json

from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.rules.variant import Variant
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
