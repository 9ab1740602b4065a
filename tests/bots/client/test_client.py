import asyncio
import hashlib
import inspect
import multiprocessing
import socket

import msgspec
import numpy as np
import pytest

import sapper
from sapper import COIN, BlockingClient, Client
from sapper_bots.client.addresses import socket_url
from tests.bots.tools import refusal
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
        assert await client.guide("towers", COIN)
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


FOR_THE_REFEREE = {
    *("advance", "clear_the_way", "hold_links", "own_round", "patiently", "reconnect", "seed_for"),
    *("ask_on_chain", "recall", "suspend", "vouch", "vouching"),
}


def test_the_two_clients_have_one_surface():
    def surface(client):
        methods = inspect.getmembers(client, inspect.isfunction)
        public = {name: method for name, method in methods if name == "__init__" or name[0] != "_"}
        return {name: inspect.signature(method).parameters for name, method in public.items()}

    assert surface(BlockingClient).items() <= surface(Client).items()
    assert surface(Client).keys() - surface(BlockingClient).keys() == FOR_THE_REFEREE


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
async def test_the_blocking_client_works_in_a_forked_child(server):
    def child(inherited, answers):
        with pytest.raises(sapper.SapperError, match="make a new one"):
            inherited.fetch_balance()
        with BlockingClient(server.url) as own:
            answers.send(own.start("classic", COIN).status)

    def parent():
        ours, theirs = multiprocessing.Pipe()
        with BlockingClient(server.url) as client, ours, theirs:
            process = multiprocessing.get_context("fork").Process(target=child, args=(client, theirs))
            process.start()
            process.join(60)
            process.kill()
            return ours.poll() and ours.recv(), client.fetch_balance()

    assert await asyncio.to_thread(parent) == ("open", 1_000 * COIN)


async def test_a_refused_start_keeps_its_seed_until_the_commitment_changes(meddler, caplog):
    seeds, answers = [], [refusal("rate_limited"), refusal("store_full") | {"commitment": "another"}, None]

    def divert(requests):
        if requests[0]["op"] == "start":
            seeds.append(requests[0]["client_seed"])
            requests[0] = {"op": "tables"}

    def refuse(requests, replies):
        if requests[0]["op"] == "tables":
            replies[0] = answers.pop(0) or refusal("rate_limited")

    async with Client(await meddler(refuse, divert)) as client:
        for told in (0, 1, 1):
            with pytest.raises(sapper.Refused):
                await client.start("dice", COIN)
            assert caplog.text.count("a refusal has changed the commitment") == told
    assert seeds[0] == seeds[1] != seeds[2]
    assert [len(seed) for seed in seeds] == [32] * 3


async def test_each_round_has_a_new_seed_even_if_the_server_shows_the_same_commitment(meddler):
    seeds = []

    def note(requests):
        seeds.append(requests[0].get("client_seed"))
        requests[0].pop("commitment", None)

    async with Client(await meddler(lambda _, replies: replies[0].update(commitment="same"), note)) as client:
        for _ in range(3):
            await client.start("dice", COIN)
    assert len(set(seeds[1:])) == 3


async def test_a_bank_that_is_answered_with_a_forfeit_is_a_foul_at_once(meddler):
    def forfeit(requests, replies):
        if requests[0]["op"] == "bank":
            replies[0]["round"].update(status="forfeited", payout=0)

    async with Client(url := await meddler(forfeit), receipts=True) as client:
        await client.start("classic", COIN)
        with pytest.raises(sapper.Foul, match="answered `bank` with a round that is forfeited") as caught:
            await client.bank()
    evidence = caught.value.evidence
    assert (evidence["server"], evidence["key"], len(evidence["receipts"])) == (url, client.key, 3)
