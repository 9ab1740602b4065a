"""Moves that take a further stake, and the scenes of a round."""

import json

from sapper_server.store.books.reconcile import reconcile
from tests.server.games import DARE, Dare, offering, wins_dare
from tests.server.wire import COIN, get, player


async def test_a_further_stake_is_taken_at_once_and_counts_everywhere(make_server):
    server = await make_server(games=offering(Dare))
    me, paid = await player(server, name="Ada"), 0
    await me.ask("feed")
    for number in range(1, 7):
        dealt = await me.ask(**DARE)
        assert (dealt["round"]["staked"], dealt["round"]["costs"]) == (COIN, [0, COIN])
        assert [row.get("cost") for row in (await me.ask("odds"))["odds"]] == [None, COIN]
        raised = await me.ask("move", move="raise")
        assert (raised["round"]["staked"], raised["balance"]) == (2 * COIN, dealt["balance"] - COIN)
        books = await reconcile(server.worker.store)
        assert (books.differences, books.stakes, books.balance) == ({}, 2 * number * COIN, raised["balance"])
        ended = (await me.ask("move", move="call"))["round"]
        assert ended["payout"] == 3_800_000 * wins_dare(ended["proof"]["server_seed"])
        assert (await me.ask("history", limit=1))["rounds"][0].items() > ended.items()
        paid += ended["payout"]
    assert (await me.ask("leaderboard"))["you"]["profit"] == paid - 12 * COIN
    assert (await me.event("feed"))["rounds"][0]["staked"] == 2 * COIN
    assert json.loads((await get(server, "/status"))[1])["games"]["dare"]["rounds"] == 6
    assert server.worker.monitor.own.games["dare"].stakes == 12 * COIN


async def test_a_move_that_cannot_be_paid_is_refused_and_the_round_stays_open(make_server):
    me = await player(await make_server(games=offering(Dare)))
    reply = await me.ask(**DARE | {"stake": 600 * COIN}, moves=["raise", "call"])
    assert (reply["round"]["moves"], reply["balance"]) == ([], 400 * COIN)
    assert await me.refused("move", move="raise") == "insufficient_funds"
    assert (await me.ask("move", move="call"))["round"]["staked"] == 600 * COIN


async def test_a_refund_returns_all_that_was_staked(make_server):
    server = await make_server(games=offering(Dare))
    me = await player(server)
    await me.ask(**DARE, moves=["raise"])
    await server.stop()
    other = await make_server(games=offering(Dare))
    hello = (await player(other, me.token)).hello
    assert (hello["round"]["status"], hello["round"]["payout"], hello["balance"]) == (
        "voided",
        2 * COIN,
        1000 * COIN,
    )
    assert (await reconcile(other.worker.store)).differences == {}


def words(scenes):
    return [part["text"] for scene in scenes for part in scene]


async def test_scenes_come_only_to_those_who_ask(make_server):
    server = await make_server(games=offering(Dare))
    plain, me = await player(server), await player(server, hello={"scenes": True})
    assert "scene" not in str(await plain.frame([DARE, {"op": "move", "move": 0}, {"op": "history"}]))
    assert (await me.ask("preview", game="dare"))["scene"] == [{"kind": "text", "text": "deal"}]

    dealt = (await me.ask(**DARE))["round"]
    [card] = words([dealt["scene"]])
    assert (card in ("red", "black"), words(dealt["lead_up"])) == (True, ["deal"])
    me = await player(server, me.token, hello={"scenes": True, "resume": True})
    assert me.hello["round"] == dealt
    ended = (await me.ask("move", move="call"))["round"]
    assert words([*ended["lead_up"], ended["scene"]]) == ["flip", "won" if ended["payout"] else "lost"]
    [past] = (await me.ask("history", scenes=True))["rounds"]
    assert (words(past["lead_up"]), past["scene"]) == (["deal", card, "flip"], ended["scene"])
