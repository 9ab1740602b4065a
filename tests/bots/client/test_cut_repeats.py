"""A `repeat` on a line that is cut."""

import json

import pytest

import sapper
from sapper import COIN, Client
from tests.bots import tools
from tests.bots.tools import clean, hang_up_if, job, on, report, run


def shorten(to):
    """The server plays fewer rounds, as it does when a connection closes under a `repeat`."""
    is_first = on("repeat")
    return lambda requests: is_first(requests) and requests[0].update(rounds=to)


@pytest.mark.parametrize("also", ["nothing", "chain", "history"])
async def test_rounds_whose_reply_was_lost_are_taken_from_the_history(meddler, caplog, also):
    frames, first, second = [], on("repeat", 1), on(also)
    url = await meddler(hang_up_if(lambda asked: first(asked) | second(asked)), sent=frames.append)
    async with Client(url, receipts=True) as client:
        played = [*await client.repeat("first:1", rounds=5), *await client.repeat("first:1", rounds=230)]
        assert [each async for each in client.whole_history()] == played[::-1]
    assert [frame["rounds"] for frame in frames if frame["op"] == "repeat"] == [5, 230]
    assert client.balance == 765 * COIN + sum(each.payout for each in played)
    assert not [record for record in caplog.records if record.name == "sapper"]


@pytest.mark.parametrize("arrived", [0, 4])
async def test_rounds_that_were_not_played_get_a_new_chain_and_a_warning(meddler, caplog, arrived):
    cut = hang_up_if(on("repeat"))
    async with Client(await (meddler(cut, shorten(arrived)) if arrived else meddler(before=cut))) as client:
        played = await client.repeat("first:1", rounds=9)
        assert (len(played), await client.history()) == (9, played[::-1])
    assert "the server gets fresh draws" in caplog.text


async def test_a_server_that_hangs_up_on_every_repeat_is_given_up(meddler):
    async with Client(await meddler(before=hang_up_if(lambda asked: asked[0]["op"] == "repeat"))) as client:
        with pytest.raises(sapper.ConnectionLost, match="in a row"):
            await client.repeat("first:1", rounds=9)


LIES = [
    (lambda rounds: rounds[3].update(payout=1), "`payout` should be"),
    (lambda rounds: rounds[3].update(stake=2 * COIN), "`stake` should be"),
    (lambda rounds: rounds[0]["proof"].update(server_seed="0" * 64), "not the ones that were committed to"),
    (lambda rounds: rounds.pop(4), "not the ones that were committed to"),
    (lambda rounds: rounds.append(rounds[-1]), "the history has more"),
    (lambda rounds: rounds.pop(0), "the balance should be"),
    (lambda rounds: rounds.clear(), "the balance should be"),
    (lambda rounds: rounds[0]["proof"].pop("server_seed"), "no round that can be read"),
]


@pytest.mark.parametrize(("spoil", "reason"), LIES)
async def test_a_lie_in_that_history_is_a_foul(meddler, spoil, reason):
    cut = hang_up_if(on("repeat"))

    def lie(requests, replies):
        cut(requests)
        if requests[0]["op"] == "history" and "before" not in requests[0]:
            spoil(replies[0]["rounds"])

    async with Client(await meddler(lie), receipts=True) as client:
        with pytest.raises(sapper.Foul, match=reason):
            await client.repeat("first:1", rounds=9)


async def test_the_bots_go_on_and_their_log_is_signed(meddler, tmp_path):
    url, log = await meddler(hang_up_if(on("repeat", 2))), tmp_path / "rounds.jsonl"
    flags = ("--policy", "first:1", "--rounds", 400, "--connections", 1, "--log", log, "--json")
    data = json.loads((await tools.sapper("bots", "--url", url, *flags)).stdout)
    (row,) = data["rows"]
    assert (data["verdict"], data["resumed"], row["departures"], row["paid"]) == ("pass", 1, 0, row["owed"])
    checked = await tools.sapper("verify", log, "--key", data["key"])
    assert (checked.exit_code, row["rounds"]) == (0, 400), checked.output


@pytest.mark.parametrize("arrived", [0, 3])
async def test_rounds_that_were_not_played_are_a_departure_and_count_as_wins(meddler, arrived):
    cut = hang_up_if(on("repeat"))
    url = await (meddler(cut, shorten(arrived)) if arrived else meddler(before=cut))
    outcome = clean(await run(url, "first:1", frame_sizes={0: 8}))
    (row,) = report(job(url, "first:1"), outcome)["rows"]
    assert (row["rounds"], row["dropped"], row["departures"], row["rtp_floor"]) == (50, 8 - arrived, 1, 0)
    assert row["verdict"] == "fail"
