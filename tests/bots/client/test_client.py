import asyncio
import hashlib
import inspect
import socket

import msgspec
import numpy as np
import pytest

import sapper
from sapper import COIN, BlockingClient, Client
from sapper_bots.client.core import socket_url
from tests.bots.tools import HangUp, until
from tests.engine.play import check_round


async def test_a_round_from_start_to_history(server):
    async with Client(server.url, name="Ünï") as client:
        assert (client.balance, client.player.name) == (1_000 * COIN, "Ünï")
        assert {game.name: game for game in await client.games()}["pattern"].options["mines"].default == 3
        commitment = client.commitment
        round = await client.start("pattern", 2 * COIN, mines=3)
        assert (round.is_open, round.support, round.eligible) == (True, 524, tuple(range(16)))
        assert client.balance == 998 * COIN
        assert (await client.odds())[0] == sapper.Odds(cell=0, chance=422 / 524, quote=2_384_075)
        while round.is_open:
            round = await (client.bank() if round.can_bank else client.reveal(0))
        assert round.payout == (0 if 0 in round.mines else 2_384_075)
        assert hashlib.sha256(round.proof.server_seed.encode()).hexdigest() == commitment != client.commitment
        assert client.balance == await client.fetch_balance() == 998 * COIN + round.payout
        assert await client.history() == [round]
        assert [kept != round for kept in await client.history() if kept.ended_at] == [False]


@pytest.mark.parametrize("game", ["pattern", "classic", "ladder", "cascade"])
async def test_a_typed_round_keeps_all_that_the_verifier_needs(server, game):
    async with Client(server.url) as client:
        round = await client.start(game, COIN)
        while round.is_open:
            round = await client.reveal(round.eligible[0] if round.eligible else None)
    assert check_round(msgspec.json.decode(msgspec.json.encode(round))).payout == round.payout


async def test_a_refusal_has_its_code_and_costs_nothing(server):
    async with Client(server.url) as client:
        await client.start("pattern", COIN)
        for call, code in [(client.bank, "cannot_bank"), (client.refill, "cannot_refill")]:
            with pytest.raises(sapper.Refused) as refusal:
                await call()
            assert refusal.value.code == code
        with pytest.raises(sapper.SapperError, match="can't be sent"):
            await client.reveal(object())
        assert len(await client.odds()) == 16


async def test_numpy_integers_are_integers(server):
    async with Client(server.url) as client:
        await client.start("classic", np.int64(COIN), mines=np.int32(2))
        round = await client.reveal(np.argmax([0, 0, 1]))
    assert (round.stake, round.options["mines"]) == (COIN, 2)
    assert round.revealed == (2,) or round.hit == 2


async def test_calls_made_together_each_get_their_own_reply(server):
    async with Client(server.url) as client:
        started, odds, balance = await asyncio.gather(
            client.start("classic", COIN, cells=9), client.odds(), client.fetch_balance()
        )
    assert (len(started.eligible), len(odds), balance) == (9, 9, 999 * COIN)


async def test_a_cancelled_call_still_counts_and_shifts_no_reply(server):
    async with Client(server.url) as client:
        starting = asyncio.create_task(client.start("classic", COIN))
        await asyncio.sleep(0)
        starting.cancel()
        assert (await client.bank()).payout == COIN


@pytest.mark.parametrize(("fault", "error"), [("hang up", sapper.ConnectionLost), ("stall", sapper.TimedOut)])
async def test_a_move_whose_reply_is_lost_is_never_sent_again(meddler, fault, error):
    sent = []

    def lose_the_bank(requests, replies):
        sent.append(requests[0]["op"])
        if sent[-1] == "bank" and fault == "hang up":
            raise HangUp
        return "stall" if sent[-1] == "bank" else None

    async with Client(await meddler(lose_the_bank), timeout=2) as client:
        await client.start("classic", COIN)
        with pytest.raises(error):
            await client.bank()
        (round,) = await client.history()
    assert round.status == "banked"
    assert sent == ["hello", "start", "bank", "hello", "history"]


@pytest.mark.parametrize(
    ("on_drop", "is_known", "status"),
    [("forfeit", False, "forfeited"), ("bank", True, "banked"), ("bank", False, "forfeited")],
)
async def test_on_drop_banks_a_round_that_is_left_without_a_goodbye(meddler, on_drop, is_known, status):
    def as_an_older_server(requests):
        if not is_known and "on_drop" in requests[0]:
            requests[0]["unknown field"] = requests[0].pop("on_drop")
        if requests[0]["op"] == "reveal":
            raise HangUp

    async with Client(await meddler(before=as_an_older_server), on_drop=on_drop) as client:
        await client.start("classic", COIN)
        with pytest.raises(sapper.ConnectionLost):
            await client.reveal(0)
        assert [round.status for round in await client.history()] == [status]


async def test_with_on_drop_connecting_again_banks_and_closing_forfeits(server):
    with pytest.raises(sapper.SapperError, match="on_drop must be 'forfeit' or 'bank', not 'Bank'"):
        BlockingClient(server.url, on_drop="Bank")
    async with Client(server.url, on_drop="bank") as client:
        await client.start("classic", COIN)
        await client.connect()
        await client.start("classic", COIN)
    async with client:
        assert [round.status for round in await client.history()] == ["forfeited", "banked"]


async def test_a_loss_between_calls_is_reported_only_if_it_cost_a_round(make_server):
    first, second, third = [await make_server() for _ in range(3)]
    async with Client([first.url, second.url, third.url]) as client:
        wallet = client.player.id
        await first.stop()
        await until(lambda: client._connection.core.failure)
        await client.start("pattern", COIN)
        await second.stop()
        await until(lambda: client._connection.core.failure)
        with pytest.raises(sapper.ConnectionLost, match="shutting down"):
            await client.reveal(0)
        assert [round.status for round in await client.history()] == ["voided"]
        assert (client.player.id, client.balance) == (wallet, 1_000 * COIN)


async def test_reconnection_backs_off_and_then_gives_up(meddler, monkeypatch):
    down, pauses, sleep = [], [], asyncio.sleep

    def refuse(requests):
        if down:
            raise HangUp

    async def note(seconds):
        if seconds >= 0.05 and asyncio.current_task() is caller:
            pauses.append(seconds)
        await sleep(0 if asyncio.current_task() is caller else seconds)

    caller = asyncio.current_task()
    async with Client(await meddler(before=refuse), patience=2.4) as client:
        down.append(True)
        with pytest.raises(sapper.ConnectionLost):
            await client.fetch_balance()
        monkeypatch.setattr(
            "sapper_bots.client.session.time", type("Clock", (), {"monotonic": lambda: sum(pauses)})
        )
        monkeypatch.setattr(asyncio, "sleep", note)
        with pytest.raises(sapper.ConnectionLost):
            await client.fetch_balance()
        assert 4 <= len(pauses) <= 5
        assert all(0.05 * 2**tries <= pause <= 0.1 * 2**tries for tries, pause in enumerate(pauses))
        down.clear()
        assert await client.fetch_balance() == 1_000 * COIN


async def test_a_replaced_client_does_not_fight_for_its_wallet(server):
    async with Client(server.url) as old, Client(server.url, token=old.token) as new:
        for _ in range(2):
            with pytest.raises(sapper.Replaced):
                await old.fetch_balance()
        assert await new.fetch_balance() == 1_000 * COIN
        await old.connect()
        assert await old.fetch_balance() == 1_000 * COIN


async def test_events_arrive_typed(server):
    async with Client(server.url, name="Watcher") as client:
        assert await client.next_event(timeout=0.01) is None
        await client.feed()
        round = await client.start("cascade", COIN)
        event = await anext(client.events())
        assert (event.event, event.fields["rounds"][0]["payout"]) == ("feed", round.payout)


async def test_the_guide_and_the_leaderboard(server):
    async with Client(server.url, name="Solo") as client:
        assert await client.guide("pattern", COIN, target=2 * COIN, mines=3)
        round = await client.start("cascade", COIN)
        while not (leaders := [each for each in await client.leaderboard("all") if each.rounds]):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert leaders == [sapper.Leader(client.player.id, "Solo", round.payout - COIN, 1)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda replies: replies.clear(),
        lambda replies: replies[0].update(balance="many"),
        lambda r: r.append(1),
    ],
)
async def test_a_reply_that_breaks_the_protocol_is_a_bad_reply(meddler, spoil):
    url = await meddler(lambda requests, replies: requests[0]["op"] == "balance" and spoil(replies))
    async with Client(url) as client:
        with pytest.raises(sapper.BadReply):
            await client.fetch_balance()


async def test_a_servers_message_cannot_steer_the_terminal(meddler):
    def spoil(requests, replies):
        replies[0] = {"ok": False, "error": {"code": "x", "message": "\x1b[2Jgone\nnext"}}

    with pytest.raises(sapper.Refused, match=r"^\\x1b\[2Jgone\\nnext$"):
        await Client(await meddler(spoil)).connect()


async def test_failing_to_connect_says_why(server):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(sapper.Unreachable, match=r"connection refused.*`sapper serve`"):
            await Client(f"127.0.0.1:{bound.getsockname()[1]}").connect()
    with pytest.raises(sapper.Unreachable, match="404"):
        await Client(f"{server.http_url}/nothing").connect()
    with pytest.raises(sapper.Refused, match="token"):
        await Client(server.url, token="lost").connect(patience=60)
    with pytest.raises(sapper.SapperError, match="not connected"):
        await Client(server.url).games()


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" localhost:8765 ", "ws://localhost:8765/ws"),
        ("HTTP://127.0.0.1:80/#table", "ws://127.0.0.1:80/ws"),
        ("https://example.com", "wss://example.com/ws"),
        ("https://example.com/sapper/", "wss://example.com/sapper/ws"),
        ("example.com/a/b/index.html", "ws://example.com/a/b/ws"),
        ("wss://example.com/socket", "wss://example.com/socket"),
        ("wss://example.com/sapper/ws/", "wss://example.com/sapper/ws"),
    ],
)
def test_addresses_are_read_as_people_type_them(typed, url):
    assert socket_url(typed) == url


@pytest.mark.parametrize("typed", ["", "ftp://host", "ws://host:port", "ws://[::1", "ws://a..b"])
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(sapper.SapperError, match="not a server's address"):
        Client(typed)


async def test_the_blocking_client_plays_and_raises_as_the_async_one(server):
    def script():
        with BlockingClient(server.url) as client:
            client.start("classic", 5 * COIN, mines=1)
            with pytest.raises(sapper.Refused, match="off the board"):
                client.reveal(25)
            return client.balance, client.bank().payout, client.balance

    assert await asyncio.to_thread(script) == (995 * COIN, 5 * COIN, 1_000 * COIN)


def test_the_two_clients_have_one_surface():
    def surface(client):
        methods = inspect.getmembers(client, inspect.isfunction)
        public = {name: method for name, method in methods if name == "__init__" or name[0] != "_"}
        return {name: inspect.signature(method).parameters for name, method in public.items()}

    assert surface(BlockingClient) == surface(Client)
