"""What players see of each other: the feed and the leaderboard."""

from sapper_server.store.books.reconcile import reconcile
from tests.server.oracle import MINE, ONE_REVEAL, rigged
from tests.server.wire import BANK, COIN, START, eventually, player, reveal


async def test_the_feed_samples_rounds_from_every_server(server, make_server):
    listener, deaf, me = (
        await player(await make_server()),
        await player(server),
        await player(server, name="Ada"),
    )
    await listener.ask("feed")
    await me.frame([START, reveal(0), BANK] * 21)
    shown = {
        "id": me.id,
        "name": "Ada",
        "game": "pattern",
        "options": {"mines": 3},
        "stake": COIN,
        "status": "banked",
        "payout": ONE_REVEAL,
    }
    assert (await listener.event("feed"))["rounds"] == [shown] * 5
    await deaf.ask("balance")
    assert deaf.events == []
    await deaf.frame([START, reveal(0), BANK])
    assert (await listener.event("feed"))["rounds"] == [shown | {"id": None, "name": None}]


async def test_the_leaderboard_ranks_named_wallets_and_can_be_rebuilt(make_server, db):
    server = await make_server(seeds=rigged(), limits={"ledger_entries": 4})
    winner, broke, quitter = [await player(server, name=name) for name in ("勝者", "Broke", "Quitter")]
    nameless = await player(server)
    for one in (winner, nameless):
        await one.frame([START, reveal(0), BANK] * 10)
    await broke.frame([{**START, "stake": 1000 * COIN}, reveal(MINE), {"op": "refill"}, START])
    await quitter.start(stake=5 * COIN)
    await quitter.socket.close()
    await player(server, quitter.token)

    expected = [
        {"id": winner.id, "name": "勝者", "profit": 10 * (ONE_REVEAL - COIN), "rounds": 10},
        {"id": quitter.id, "name": "Quitter", "profit": -5 * COIN, "rounds": 1},
        {"id": broke.id, "name": "Broke", "profit": -1000 * COIN, "rounds": 1},
    ]
    for _ in range(2):
        for period in ("all", "day"):
            assert (await nameless.ask("leaderboard", period=period))["leaders"] == expected
        assert (await nameless.ask("leaderboard", limit=1))["leaders"] == expected[:1]
        db.zadd("sapper:{leaders}:all", {broke.id: 1e12})
        await reconcile(server.worker.store, rebuild_leaderboard=True)


async def losers(server, count):
    """The first has lost one coin, the second two, and so on."""
    players = [await player(server, name=f"P{number}") for number in range(count)]
    for coins, one in enumerate(players, 1):
        await one.frame([{**START, "stake": coins * COIN}, reveal(MINE)])
    return players


async def listed(asker, period="all"):
    return [leader["name"] for leader in (await asker.ask("leaderboard", period=period))["leaders"]]


async def test_a_player_below_the_listed_rows_gets_their_own(server):
    first, _, last = await losers(server, 3)
    for period in ("all", "day"):
        reply = await last.ask("leaderboard", period=period, limit=1)
        assert [leader["id"] for leader in reply["leaders"]] == [first.id]
        assert reply["you"] == {"id": last.id, "name": "P2", "profit": -3 * COIN, "rounds": 1, "rank": 3}
    assert (await first.ask("leaderboard"))["you"]["rank"] == 1
    assert "you" not in await (await player(server, name="Has not played")).ask("leaderboard")


async def test_only_forget_name_removes_a_name_and_its_rank(server):
    me, other = await losers(server, 2)
    for fields in ({"name": ""}, {"name": " "}, {"name": None}):
        assert (await player(server, me.token, hello=fields)).hello["player"]["name"] == "P0"
    assert await listed(other) == ["P0", "P1"]

    me = await player(server, me.token, hello={"forget_name": True})
    assert await listed(other) == await listed(other, "day") == ["P1"]
    assert ("you" in await me.ask("leaderboard"), (await other.ask("leaderboard"))["you"]["rank"]) == (
        False,
        1,
    )
    assert (await player(server, me.token)).hello["player"]["name"] is None
    await player(server, me.token, name="Back")
    assert await listed(other) == ["Back", "P1"]


async def test_a_late_or_a_lost_update_does_not_keep_a_removed_name(server, monkeypatch):
    me, forgotten = await losers(server, 2)
    store = server.worker.store
    assert await listed(me) == ["P0", "P1"]
    before = await store.wallets.total(me.id)
    me = await player(server, me.token, hello={"forget_name": True})
    assert await listed(me) == ["P1"]

    async def as_read_before(*_):
        return before

    with monkeypatch.context() as patch:
        patch.setattr(store.wallets, "total", as_read_before)
        await store.leaderboard.refresh(me.id)
        patch.setattr(store.leaderboard, "touch", lambda _: None)
        forgotten = await player(server, forgotten.token, hello={"forget_name": True})
    assert await listed(forgotten) == ["P1"]
    assert await listed(forgotten) == []


async def test_history_counts_the_rounds_that_it_has_dropped(make_server):
    me = await player(await make_server(seeds=rigged(), limits={"ledger_entries": 8}))
    assert (await me.ask("history"))["dropped"] == 0
    # Refills take places in the ledger too.
    for _ in range(20):
        await me.frame([{**START, "stake": 1000 * COIN}, reveal(MINE), {"op": "refill"}])

    async def compacted():
        reply = await me.ask("history")
        return len(reply["rounds"]) < 5 and reply

    reply = await eventually(compacted)
    assert reply["dropped"] + len(reply["rounds"]) == 20
