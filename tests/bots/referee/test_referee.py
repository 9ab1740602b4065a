"""The referee and the verdict can fail: each test plants one fault."""

import json

import pytest

from sapper.loading.rows import choose_rows
from sapper_bots.runner.job import Job
from sapper_bots.runner.run import BotRun
from sapper_engine.games.ladder.game import Ladder
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.protocol.replay import Mismatch
from sapper_engine.rules.variant import Variant
from tests.bots.tools import clean, hang_up_if, job, on, refusal, report, run, stingy
from tests.engine.play import check_round
from tests.games.loading import variant

pytestmark = pytest.mark.usefixtures("fixed_seeds")


async def test_a_payout_that_is_one_micro_short_is_a_foul(meddler, tmp_path):
    played = job(await meddler(stingy), "first:1")
    outcome = await BotRun(played).play()
    assert "the rules pay 1192037 micros, but the record has 1192036" in outcome.foul.reason
    assert report(played, outcome)["verdict"] == "fail"
    saved = json.loads(outcome.foul.save(tmp_path).read_text())
    assert saved.keys() >= {"reason", "server", "key", "round", "receipts"}
    with pytest.raises(Mismatch, match="payout: the rules pay 1192037"):
        check_round(saved["round"])


async def test_a_game_that_is_meaner_than_published_is_a_foul(make_server, meddler):
    honest = Variant(Ladder).settings
    mean = await make_server(games={"ladder": Variant(Ladder, {"rtp": "0.8"})})
    url = await meddler(lambda _, replies: replies[0].get("round", {}).update(settings=honest), to=mean)
    assert (await run(url, "first:2", game="ladder", rounds=200)).foul


async def test_a_wrong_exact_value_fails_the_statistics_alone(server):
    outcome = await run(server.url, "first:1", rounds=2_000, frame_sizes={0: 100})
    assert report(job(server.url, "first:1"), outcome)["verdict"] == "pass"
    wrong = job(server.url, "first:1")
    wrong.rows[0] = (Variant(Pattern, {"rtp": "0.88"}).rules({}, 10**6), wrong.rows[0].policy)
    data = report(wrong, outcome)
    assert (data["foul"], data["rows"][0]["verdict"], data["verdict"]) == (None, "fail", "fail")


def change(*path, to):
    def spoil(reply):
        for key in path[:-1]:
            reply = reply[key]
        reply[path[-1]] = to(reply[path[-1]]) if callable(to) else to

    return spoil


LIES = [
    ("bank", change("balance", to=lambda balance: balance - 1), "the balance should be"),
    ("bank", change("round", "payout", to=lambda payout: payout + 1), "the rules pay"),
    ("bank", change("round", "mines", to=[13, 14, 15]), "`mines` should be"),
    ("bank", change("round", "stake", to=1), "`stake` should be"),
    ("bank", change("round", "id", to="another"), "`id` should be"),
    ("bank", change("round", "status", to="forfeited"), "answered `bank` with a round that is forfeited"),
    ("bank", change("round", "status", to="voided"), "the balance should be"),
    ("bank", change("round", "status", to="open"), "answered `bank` with a round that is open"),
    ("bank", change("round", "revealed", to=[]), "had the moves [0], and then []"),
    ("bank", change("round", "settings", to={}), "`settings` should be"),
    ("bank", change("round", "source", to="0" * 64), "`source` should be None"),
    ("bank", change("round", "proof", to=None), "without a proof"),
    ("bank", change("round", "proof", "server_seed", to="0" * 64), "not the one that was committed to"),
    ("bank", change("round", "proof", "client_seed", to="ours"), "not drawn with the client's seed"),
    ("bank", change("round", "proof", "nonce", to=1), "not drawn with the client's seed"),
    ("bank", change("round", "scene", to=[{"kind": "text", "text": "You lost"}]), "`scene"),
    ("bank", change("round", to=7), "has no round"),
    ("bank", change("commitment", to=None), "no new commitment"),
    (
        "bank",
        lambda reply: reply.clear() or reply.update(refusal("cannot_bank")),
        "a legal request was refused",
    ),
    ("start", change("balance", to=0), "the balance should be"),
    ("start", change("round", "options", to={"mines": 4}), "`options` should be"),
    ("start", change("round", "revealed", to=[5]), "asked for the moves [], but the server made [5]"),
    ("start", change("round", "scene", to=[{"kind": "text", "text": "Try cell 3"}]), "`scene"),
    ("move", change("round", "eligible", to=[1]), "after `move`, `eligible"),
    ("move", change("round", "quote", to=7), "after `move`, `quote` should be"),
    ("move", change("round", "revealed", to=[5]), "asked for the moves [0], but the server made"),
]


async def test_any_lie_in_a_round_is_a_foul(meddler):
    for op, spoil, reason in LIES:

        def lie(requests, replies, op=op, spoil=spoil):
            if requests[0]["op"] == op and replies[0]["round"]["status"] != "lost":
                spoil(replies[0])

        assert reason in (await run(await meddler(lie), "first:1", stepwise=True)).foul.reason


@pytest.mark.parametrize("stepwise", [False, True])
async def test_a_server_that_banks_sooner_than_it_was_asked_is_a_foul(meddler, stepwise):
    def cut_short(requests):
        if "moves" in requests[0]:
            requests[0]["moves"] = [0, "bank"]
        if requests[0] == {"op": "move", "move": 1}:
            requests[0] = {"op": "bank"}

    assert (await run(await meddler(before=cut_short), "first:3", stepwise=stepwise)).foul


async def test_a_further_stake_that_is_taken_twice_is_a_foul(meddler):
    def overcharge(_, replies):
        if (shown := replies[0].get("round", {})).get("staked", 0) > 10**6:
            shown["staked"] += 10**6
            replies[0]["balance"] -= 10**6

    assert (
        "the moves take" in (await run(await meddler(overcharge), "random:end", game="blackjack")).foul.reason
    )


@pytest.mark.parametrize(("op", "reason"), [("hello", "in a new wallet"), ("refill", "after a refill")])
async def test_a_wrong_balance_between_rounds_is_a_foul(meddler, op, reason):
    def short(requests, replies):
        if requests[0]["op"] == op:
            replies[0]["balance"] -= 1

    outcome = await run(await meddler(short), "first:end", stake="1000")
    assert reason in outcome.foul.reason


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda reply: reply["rounds"].clear(), "the balance should be"),
        (lambda reply: reply["rounds"][0].update(payout=1), "the rules pay"),
        (lambda reply: reply["rounds"][0].update(stake=2 * 10**6), "`stake` should be"),
    ],
)
async def test_a_history_that_lies_about_a_cut_round_is_a_foul(meddler, spoil, reason):
    cut = hang_up_if(on("start"))
    url = await meddler(
        lambda asked, replies: cut(asked) or (asked[0]["op"] == "history" and spoil(replies[0]))
    )
    assert reason in (await run(url, "first:1", allow_faults=True)).foul.reason


@pytest.mark.parametrize("source", ["honest", "0" * 64, None])
async def test_a_users_game_is_held_to_its_source(make_server, meddler, source):
    def relabel(_, replies):
        replies[0].get("round", {}).update({} if source == "honest" else {"source": source})

    url = await meddler(relabel, to=await make_server(games={"coin": variant("coin")}))
    outcome = await BotRun(Job([url], choose_rows(variant("coin"), {}, "1", ()), 1)).play()
    if source == "honest":
        assert clean(outcome).verified == 1
    else:
        assert "`source` should be" in outcome.foul.reason
