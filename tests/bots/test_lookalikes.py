"""A server might be honest only to bots, so those that play move by move must send what people send."""

from sapper_bots.runner.run import BotRun
from tests.bots.people import GREETING, PEOPLE_SEND, kinds
from tests.bots.tools import clean, job


async def frames_by_wallet(meddler, **more):
    """What each bot of a run sent on its first connection."""
    wallets, frames = {}, []

    def note(requests, replies):
        reply = replies[0]
        if (
            wallet := reply.get("player", {}).get("id")
            or reply.get("round", {}).get("id")
            or reply.get("series")
        ):
            wallets.setdefault(wallet.split("-")[0], []).append(requests[0])

    url = await meddler(note, sent=frames.append)
    clean(await BotRun(job(url, "first:1", game="classic", options={"mines": 1}, **more)).play())
    return wallets, frames


async def test_half_the_bots_never_send_what_only_bots_send(meddler):
    wallets, _ = await frames_by_wallet(meddler, rounds=900, connections=4, frame_sizes={0: 30})
    ways = sorted(
        (
            sent[0].items() >= GREETING.items(),
            "id" in sent[0],
            {"moves" in each for each in sent if "game" in each},
        )
        for sent in wallets.values()
    )
    assert ways == [(False, False, {True})] * 2 + [(True, False, {False}), (True, True, {False})]


async def test_they_send_what_the_terminal_and_the_page_send(meddler, play):
    by_terminal = []
    url = await meddler(sent=by_terminal.append)
    await play(url, "", "0", "b", "", "b", "history", game="classic", options={"mines": "1"})
    _, frames = await frames_by_wallet(meddler, rounds=12, connections=2, stepwise=True)
    as_page, as_terminal = ([each for each in frames if ("id" in each) is has_id] for has_id in (True, False))
    assert kinds(as_terminal) == kinds(by_terminal)
    assert next(each for each in as_terminal if each["op"] == "hello") == by_terminal[2]
    assert {each["op"] for each in as_page} == PEOPLE_SEND.keys() - {"refill"}
    assert all(each.keys() - {"op", "id"} <= PEOPLE_SEND[each["op"]] for each in frames)
