"""A round outlasts its connection."""

import asyncio

import pytest

import sapper
from sapper import COIN, Client
from tests.bots.tools import hang_up_if, on, until
from tests.server.oracle import MINE, ONE_REVEAL, rigged

WHERE = pytest.mark.parametrize("where", ["before", "after"])


@pytest.fixture
async def server(make_server):
    return await make_server(seeds=rigged("ours"))


def start(client):
    return client.start("pattern", COIN, client_seed="ours")


@WHERE
@pytest.mark.parametrize("op", ["start", "reveal", "odds", "bank"])
async def test_a_request_that_is_cut_off_is_made_once_and_the_round_goes_on(meddler, op, where):
    async with Client(await meddler(**{where: hang_up_if(on(op))}), receipts=True) as client:
        begun = await start(client)
        assert (await client.reveal(0)).revealed == (0,)
        assert len(await client.odds()) == 15
        ended = await client.bank()
        assert (ended.id, ended.payout, client.balance) == (begun.id, ONE_REVEAL, 999 * COIN + ONE_REVEAL)
        assert await client.history() == [ended]


async def test_a_move_is_not_made_twice_when_another_task_reconnects_first(meddler):
    cut = hang_up_if(lambda requests: requests[0]["op"] == "reveal" and cuts and cuts.pop())
    cuts = [True, True]
    async with Client(await meddler(cut)) as client:
        listening = asyncio.create_task(client.next_event())
        await start(client)
        assert [(await client.reveal(cell)).revealed for cell in (0, 1)] == [(0,), (0, 1)]
        listening.cancel()


async def test_a_commitment_that_changes_with_the_connection_after_a_refusal_is_told(meddler, caplog):
    def recommit(requests, replies):
        if "token" in requests[0]:
            replies[0]["commitment"] = "another"

    async with Client(await meddler(recommit)) as client:
        with pytest.raises(sapper.Refused):
            await client.start("dice", 2_000 * COIN)
        await client.connect()
    assert "a refusal has changed the commitment" in caplog.text


async def test_a_losing_move_whose_reply_was_lost_comes_back_from_the_history(meddler):
    async with Client(await meddler(hang_up_if(on("reveal")))) as client:
        await start(client)
        assert ((await client.reveal(MINE)).status, client.round, client.balance) == (
            "lost",
            None,
            999 * COIN,
        )


@WHERE
async def test_hanging_up_on_a_start_gets_the_server_no_other_draw(meddler, where):
    frames = []
    async with Client(await meddler(**{where: hang_up_if(on("start"))}, sent=frames.append)) as client:
        commitment = client.commitment
        ended = await client.start("dice", COIN)
        assert await client.history() == [ended]
    starts = {(frame["commitment"], frame["client_seed"]) for frame in frames if frame["op"] == "start"}
    assert starts == {(commitment, ended.proof.client_seed)}


async def test_a_lost_start_is_not_sent_again_under_another_commitment(meddler):
    def recommit(requests, replies):
        if "token" in requests[0]:
            replies[0]["commitment"] = "another"

    async with Client(await meddler(recommit, hang_up_if(on("start")))) as client:
        with pytest.raises(sapper.ConnectionLost, match="the commitment has changed"):
            await client.start("dice", COIN)
        assert await client.history() == []


async def test_a_round_goes_on_at_the_next_server(make_server):
    first, second = await make_server(seeds=rigged("ours")), await make_server()
    async with Client([first.url, second.url]) as client:
        await start(client)
        await client.reveal(0)
        await first.stop()
        assert (await client.bank()).payout == ONE_REVEAL


async def test_a_server_that_never_answers_a_move_is_given_up_on_and_the_round_kept(meddler):
    is_deaf = [True]
    url = await meddler(before=hang_up_if(lambda requests: is_deaf and requests[0]["op"] == "reveal"))
    async with Client(url, patience=0.2) as client:
        await start(client)
        with pytest.raises(sapper.ConnectionLost):
            await client.reveal(0)
        is_deaf.clear()
        assert (await client.reveal(0)).revealed == (0,)


@pytest.mark.parametrize(("on_drop", "status"), [("forfeit", "forfeited"), ("bank", "banked")])
async def test_a_round_that_was_told_not_to_wait_ends_and_the_caller_hears(meddler, on_drop, status):
    async with Client(await meddler(before=hang_up_if(on("reveal"))), on_drop=on_drop) as client:
        await client.start("classic", COIN)
        with pytest.raises(sapper.ConnectionLost, match=f"the round is {status}"):
            await client.reveal(0)
        assert [round.status for round in await client.history()] == [status]
    with pytest.raises(sapper.SapperError, match="on_drop must be 'wait', 'forfeit' or 'bank', not 'Bank'"):
        Client(on_drop="Bank")


async def test_only_closing_on_purpose_forfeits(server):
    client = Client(server.url)
    with pytest.raises(ZeroDivisionError):  # noqa: PT012
        async with client:
            begun = await start(client)
            raise ZeroDivisionError
    # One that only looks has not taken the round up.
    async with Client(server.url, token=client.token) as looker:
        assert looker.round == begun
    async with Client(server.url, token=client.token) as chat:
        await chat.reveal(0)
        await chat.close(keep_round=True)
    async with Client(server.url, token=client.token) as quitter:
        assert (await quitter.reveal(1)).revealed == (0, 1)
    async with Client(server.url, token=client.token) as last:
        assert (last.round, [round.status for round in await last.history()]) == (None, ["forfeited"])


async def test_a_program_that_knows_nothing_of_waiting_rounds_can_start_its_own(server, caplog):
    async with Client(server.url) as crashed:
        await start(crashed)
        await crashed.reveal(0)
        await crashed.close(keep_round=True)
    async with Client(server.url, token=crashed.token) as client:
        assert (await start(client)).is_open
        assert client.balance == 998 * COIN + ONE_REVEAL
    assert "a round that was waiting in this wallet is banked" in caplog.text


async def test_reconnecting_never_pushes_out_another_client(meddler, server):
    async with Client(await meddler(before=hang_up_if(on("refill")))) as ours:
        with pytest.raises(sapper.ConnectionLost):
            await ours.refill()
        async with Client(server.url, token=ours.token) as theirs:
            with pytest.raises(sapper.Replaced):
                await ours.fetch_balance()
            assert (await start(theirs)).is_open


async def test_a_hello_whose_reply_was_lost_is_not_taken_for_another_client(meddler):
    cut_move, cut_hello = hang_up_if(on("reveal")), hang_up_if(on("hello", 1))
    async with Client(await meddler(cut_hello, cut_move)) as client:
        await start(client)
        assert (await client.reveal(0)).revealed == (0,)


async def test_a_round_that_another_client_went_on_with_is_not_played_blindly(server):
    async with Client(server.url) as ours:
        await start(ours)
        await ours.suspend()
        async with Client(server.url, token=ours.token) as theirs:
            await theirs.reveal(0)
            await theirs.close(keep_round=True)
        with pytest.raises(sapper.ConnectionLost, match="another connection has played on"):
            await ours.reveal(1)
        assert ours.round.revealed == (0,)


async def test_reconnection_backs_off_and_then_gives_up(meddler):
    hellos = []
    url = await meddler(before=hang_up_if(lambda requests: hellos.append(requests) or len(hellos) > 1))
    async with Client(url, patience=0.5) as client:
        with pytest.raises(sapper.ConnectionLost):
            await asyncio.wait_for(client.fetch_balance(), 60)
        await until(lambda: not client.is_connected)
    assert 3 <= len(hellos) <= 7
