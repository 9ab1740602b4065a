"""A `repeat` is refereed round by round."""

import pytest

import sapper
from sapper import COIN, Client
from sapper_bots.referee.repeats import check_repeat
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from tests.bots.tools import on, refusal, stingy
from tests.server.oracle import ONE_REVEAL, mines_of, sha256


async def test_each_round_is_the_one_that_its_seeds_give_and_history_shows(meddler):
    frames = []
    async with Client(await meddler(sent=frames.append), receipts=True) as client:
        played = await client.repeat("first:1", rounds=60)
        assert await client.history(100) == played[::-1]
    assert [frame["op"] for frame in frames] == ["hello", "games", "chain", "repeat", "history"]
    for each in played:
        mines = mines_of(each.proof.server_seed, each.proof.client_seed)
        assert (list(each.mines), each.payout) == (mines, 0 if 0 in mines else ONE_REVEAL)
    assert client.balance == 940 * COIN + sum(each.payout for each in played)


@pytest.mark.parametrize(
    ("game", "policy"), [("cascade", "end"), ("hilo", "safest:2"), ("blackjack", "first:end")]
)
async def test_any_game_and_policy_can_be_repeated(server, game, policy):
    async with Client(server.url) as client:
        played = await client.repeat(policy, game, rounds=20)
        assert (len(played), await client.history()) == (20, played[::-1])


async def test_it_takes_more_than_a_chain_and_stops_when_the_coins_run_out(server, fixed_seeds):
    async with Client(server.url) as client:
        assert len(await client.repeat("0", "classic", COIN // 100, rounds=1_030)) == 1_030
        assert len(await client.repeat("first:end", stake=300 * COIN, rounds=10)) == 3
        with pytest.raises(sapper.Refused, match="balance"):
            await client.repeat("first:end", stake=300 * COIN, rounds=10)
        with pytest.raises(sapper.SapperError, match="rounds must be"):
            await client.repeat("1", rounds=0)


async def test_a_refusal_gets_the_server_neither_a_new_chain_nor_a_new_seed(meddler):
    frames, is_first = [], on("repeat")

    def divert(requests):
        if is_first(requests):
            requests[0] = {"op": "tables"}

    def refuse(requests, replies):
        if requests[0]["op"] == "tables":
            replies[0] = refusal("rate_limited")

    async with Client(await meddler(refuse, divert, sent=frames.append)) as client:
        with pytest.raises(sapper.Refused):
            await client.repeat("1", rounds=9)
        await client.repeat("1", rounds=9)
    assert frames[-1] == frames[-2]


def swap_two(reply):
    payouts = reply["payouts"]
    won, lost = payouts.index(ONE_REVEAL), payouts.index(0)
    payouts[won], payouts[lost] = 0, ONE_REVEAL


LIES = [
    (lambda reply: stingy([reply]), "`payout` should be 1192037, but the server has 1192036"),
    (swap_two, "of `repeat`, `payout` should be"),
    (lambda reply: reply.update(balance=reply["balance"] - 1), "the balance should be"),
    (lambda reply: reply.update(server_seed="0" * 64), "not the ones that were committed to"),
    (lambda reply: reply["payouts"].pop(), "asked for 40 rounds, and the server played 39"),
    (lambda reply: reply["payouts"].append(0), "asked for 40 rounds, and the server played 41"),
    (lambda reply: reply.update(options={"mines": 4}), "`options` should be"),
    (lambda reply: reply.update(settings={}), "`settings` should be"),
    (lambda reply: reply.update(source="0" * 64), "`source` should be"),
    (lambda reply: reply.update(payouts=None), "Expected `array`"),
    (lambda reply: reply.update(commitment=sha256("chosen after the client's seed")), "has left the chain"),
]


async def test_any_lie_is_a_foul(meddler, fixed_seeds):
    for spoil, reason in LIES:
        url = await meddler(
            lambda asked, replies, spoil=spoil: asked[0]["op"] == "repeat" and spoil(replies[0])
        )
        async with Client(url, receipts=True) as client:
            with pytest.raises(sapper.Foul, match=reason) as caught:
                await client.repeat("first:1", rounds=40)
        assert caught.value.evidence["receipts"] == list(client.receipts)


async def test_a_recording_may_stop_early_for_want_of_coins_or_at_an_open_round(server, fixed_seeds):
    async with Client(server.url) as client:
        for stake, moves, ended in ((400, [*range(13)], 2), (1, [], 0)):
            await client.request("chain", rounds=9)
            request = {"op": "repeat", "game": "pattern", "stake": stake * COIN, "moves": moves, "rounds": 9}
            (reply,) = await client.batch([request | {"commitment": client.commitment}])
            rules = Variant(SHIPPED["pattern"]).rules({}, stake * COIN)
            assert len(check_repeat(rules, request, reply).played) == ended
