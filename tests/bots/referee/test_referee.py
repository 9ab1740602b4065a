"""The referee and the verdict can fail: each test plants one fault."""

import itertools
import json

import pytest

from sapper.loading.rows import choose_rows
from sapper_bots.runner.job import Job
from sapper_bots.runner.run import Run
from sapper_engine.games.ladder.game import Ladder
from sapper_engine.games.mines.pattern import Pattern, PatternRules
from sapper_engine.rules.draw import below
from sapper_engine.rules.replay import Mismatch
from sapper_engine.rules.variant import Variant
from tests.bots.tools import HangUp, Stingy, clean, crooked, ended, job, report, run
from tests.engine.play import check_round
from tests.games.loading import variant

pytestmark = pytest.mark.usefixtures("fixed_seeds")


class Biased(PatternRules):
    def deal(self, source):
        """One round in twenty, it takes a board with a mine in cell 0."""
        board = super().deal(source)
        return board if below(source, 20) else next(board for board in self.game.boards if board & 1)


async def test_a_payout_that_is_one_micro_short_is_a_foul(make_server, tmp_path):
    server = await make_server(games=crooked(Stingy))
    played = job(server.url, "first:1")
    outcome = await Run(played).play()
    assert "should be 1192037, but the server has 1192036" in outcome.foul.reason
    assert report(played, outcome)["verdict"] == "fail"
    saved = json.loads(outcome.foul.save(tmp_path).read_text())
    with pytest.raises(Mismatch, match="payout: the rules pay 1192037"):
        check_round(saved["round"])


async def test_a_biased_draw_is_a_foul(make_server):
    server = await make_server(games=crooked(Biased))
    outcome = await run(server.url, "first:1", rounds=500)
    with pytest.raises(Mismatch, match="draw"):
        check_round(outcome.foul.evidence["round"])


async def test_a_ladder_that_is_harder_than_published_is_a_foul(make_server):
    class Steep(Ladder):
        def threshold(self, state):
            return super().threshold(state) * 9 // 10

    server = await make_server(games={"ladder": Variant(Steep)})
    outcome = await run(server.url, "first:2x", game="ladder", rounds=200)
    assert "should be 'open', but the server has 'lost'" in outcome.foul.reason


def hang_up_on_wins(requests):
    if requests[0]["op"] == "start" and requests[-1]["op"] == "bank":
        requests.pop()
        requests.append({"op": "odds"})


def cut_if_open(requests, replies):
    if requests[-1]["op"] == "odds" and replies[-1]["ok"]:
        raise HangUp


async def test_a_server_that_hangs_up_on_wins_is_a_foul(meddler):
    outcome = await run(await meddler(cut_if_open, hang_up_on_wins), "first:1")
    assert "a round was cut off" in outcome.foul.reason
    assert outcome.foul.evidence["round"]["status"] == "forfeited"


async def test_allowing_faults_leaves_such_a_server_to_the_statistics(meddler):
    played = job(await meddler(cut_if_open, hang_up_on_wins), "first:3", rounds=20, allow_faults=True)
    outcome = await Run(played).play()
    data = report(played, outcome)
    assert (data["foul"], data["rows"][0]["measured_rtp"], data["verdict"]) == (None, 0, "fail")
    assert data["faults"] == data["faults_by_status"]["forfeited"] > 0


async def test_a_wrong_exact_value_fails_the_statistics_alone(server):
    outcome = await run(server.url, "first:1", rounds=1_000)
    assert report(job(server.url, "first:1"), outcome)["verdict"] == "pass"
    wrong = job(server.url, "first:1")
    wrong.rows[0] = (Variant(Pattern, {"rtp": "0.88"}).rules({}, 10**6), wrong.rows[0].policy)
    data = report(wrong, outcome)
    assert (data["foul"], data["rows"][0]["verdict"], data["verdict"]) == (None, "fail", "fail")


def change(*path, to):
    def spoil(replies):
        holder = ended(replies)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = to(holder[path[-1]]) if callable(to) else to

    return spoil


def refuse_the_bank(replies):
    replies[-1] = {"ok": False, "error": {"code": "cannot_bank", "message": "no"}}


def skip_the_reveal(replies):
    replies[1] = {"ok": False, "error": {"code": "bad_cell", "message": "no"}}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (change("balance", to=lambda balance: balance - 1), "the balance should be"),
        (change("round", "payout", to=lambda payout: payout + 1), "`payout` should be"),
        (change("round", "mines", to=[]), "`mines` should be"),
        (change("round", "stake", to=1), "`stake` should be"),
        (change("round", "id", to="another"), "`id` should be"),
        (change("round", "status", to="voided"), "`status` should be 'banked'"),
        (change("round", "settings", to={}), "`settings` should be"),
        (lambda replies: ended(replies)["round"].update(source="0" * 64), "`source` should be None"),
        (change("round", "proof", to=None), "without a proof"),
        (change("round", "proof", "server_seed", to="0" * 64), "not the one that was committed to"),
        (change("round", "proof", "client_seed", to="ours"), "not drawn with the client's seed"),
        (change("round", "proof", "nonce", to=1), "not drawn with the client's seed"),
        (change("round", "status", to="open"), "the round is"),
        (change("round", to=7), "has no round"),
        (change("commitment", to=None), "no new commitment"),
        (lambda replies: replies[0].update(balance=0), "the balance should be"),
        (lambda replies: replies[1]["round"].update(eligible=[1]), "after `reveal`, `eligible` should be"),
        (refuse_the_bank, "a legal request was refused"),
        (lambda replies: replies[0].update(ok=False, error={"code": "rate_limited"}), "skipped one"),
        (skip_the_reveal, "skipped one of the bot's moves"),
    ],
)
async def test_any_lie_in_a_winning_round_is_a_foul(meddler, spoil, reason):
    url = await meddler(lambda _, replies: len(replies) == 3 and replies[2]["ok"] and spoil(replies))
    outcome = await run(url, "first:1")
    assert reason in outcome.foul.reason


@pytest.mark.parametrize(("op", "reason"), [("hello", "in a new wallet"), ("refill", "after a refill")])
async def test_a_wrong_balance_between_rounds_is_a_foul(meddler, op, reason):
    def short(requests, replies):
        if requests[0]["op"] == op:
            replies[0]["balance"] -= 1

    outcome = await run(await meddler(short), "first:end", stake="1000")
    assert reason in outcome.foul.reason


async def test_a_balance_slipped_into_a_refusal_is_not_believed(meddler):
    url = await meddler(lambda _, replies: not replies[-1]["ok"] and replies[-1].update(balance=500 * 10**6))
    assert "the balance between rounds" in (await run(url, "first:3")).foul.reason


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda reply: reply["rounds"].clear(), "the balance should be"),
        (lambda reply: reply["rounds"][0].update(payout=1), "in the history, payout"),
        (lambda reply: reply["rounds"][0].update(stake=2 * 10**6), "in the history, `stake`"),
    ],
)
async def test_a_history_that_lies_about_a_cut_round_is_a_foul(meddler, spoil, reason):
    frames = itertools.count()

    def cut_and_lie(requests, replies):
        if next(frames) == 1:
            raise HangUp
        if requests[0]["op"] == "history":
            spoil(replies[0])

    outcome = await run(await meddler(cut_and_lie), "first:1", allow_faults=True)
    assert reason in outcome.foul.reason


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("source", ["honest", "0" * 64, None])
async def test_a_users_game_is_held_to_its_source(make_server, meddler, source, cut):
    frames = itertools.count()

    def relabel(_, replies):
        if cut and next(frames) == 1:
            raise HangUp
        for round in replies[0].get("rounds", [replies[0].get("round", {})]):
            round.update({} if source == "honest" else {"source": source})

    url = await meddler(relabel, to=await make_server(games={"coin": variant("coin")}))
    outcome = await Run(Job([url], choose_rows(variant("coin"), {}, "1", ()), 1, allow_faults=True)).play()
    if source == "honest":
        assert clean(outcome).verified == 1
    else:
        assert "`source` should be" in outcome.foul.reason
