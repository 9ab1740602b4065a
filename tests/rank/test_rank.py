"""A class's entries, ranked."""

import itertools
import random
import re
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from sapper import COIN
from sapper_engine.maths import ranking
from sapper_engine.maths.bankroll.goal import best_chance_of_goal
from sapper_engine.maths.bankroll.terms import Staking
from sapper_engine.maths.staking import parse_plan
from sapper_engine.maths.strategy import whole_table
from sapper_engine.rules.variant import Variant
from tests.cli.in_process import sapper
from tests.staking.test_bankroll import Double

# A die is shown. Calling wins 2 with chance n/8, and folding pays a half.
GAME = """
from fractions import Fraction
from sapper import Chance, Choice, Game, Paid
class Call(Game):
    name, moves, max_win = "call", ("call",), 2
    def start(self):
        return "roll", 0
    def node(self, state):
        phase, n = state
        if phase == "roll":
            return Chance((1, ("see", n)) for n in range(1, 5))
        if phase == "see":
            return Choice({"call": ("toss", n)}, bank=Fraction(1, 2))
        return Chance([(n, ("end", 2)), (8 - n, ("end", 0))]) if phase == "toss" else Paid(n)
    def show(self, state):
        return {"die": state[1]}
"""
COIN_GAME = ["--game", "classic", "--cells", "16", "--mines", "8"]


def policy(body, top=""):
    return f"import sapper\n{top}\nclass Entry:\n    def move(self, view):\n        {body}\n"


def plan(answer, top=""):
    return f"{top}\nclass Entry:\n    def stake(self, account):\n        return {answer}\n"


def calling_from(least, top=""):
    return policy(f"return 'call' if view.shown['die'] >= {least} else sapper.BANK", top)


def ranked(folder, files, *flags):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    result = sapper("rank", folder, *flags, "--json")
    assert result.code == 0, result
    return result.json(), {row["entry"].removesuffix(".py"): row for row in result.json()["rows"]}


def profit(least):
    return COIN * (sum(Fraction(n, 4) if n >= least else Fraction(1, 2) for n in range(1, 5)) / 4 - 1)


def test_policies_are_ranked_by_their_mean_profit(tmp_path):
    files = {
        "game": GAME,
        "helper": "LEAST = 1",
        "two": calling_from(2),
        "three": calling_from(3),
        "never": calling_from(9),
    }
    files |= {
        "always": calling_from("helper.LEAST", "import helper"),
        "twin": calling_from(1, "import random"),
    }
    report, rows = ranked(tmp_path, files, "--game", tmp_path / "game.py", "--runs", 40)
    assert [(name, row["rank"], row["exact"]) for name, row in rows.items()] == [
        ("three", 1, True), ("two", 1, True), ("always", 3, False), ("twin", 3, False), ("never", 5, True)
    ]  # fmt: skip
    assert (report["best"], rows["two"]["score"], rows["never"]["score"]) == (profit(2), profit(2), profit(9))
    assert [rows[name]["why_simulated"] for name in ("two", "twin")] == [
        None,
        "the policy imports random on line 2",
    ]
    low, high = rows["always"]["interval"]
    assert low < profit(1) < high < low + COIN / 100
    assert rows["always"]["score"] == rows["twin"]["score"]


def test_an_entry_that_fails_gets_its_error_and_the_rest_go_on(tmp_path):
    faults = {
        "syntax": ("class (", "SyntaxError"),
        "empty": ("", "needs a class"),
        "illegal": (policy("return 99"), "cell 99"),
        "exits": (policy("os._exit(3)", "import os"), "with code 3"),
        "asks": (policy("return input()"), "EOFError"),
        "stuck": (policy("return sum(range(10**15))"), "more than 1 s, and --seconds"),
        "hungry": (policy("return bytearray(64 << 30)"), "more than 32,768 MiB"),
        "coins": (plan(5), "sapper.COIN"),
    }
    files = {name: text for name, (text, _) in faults.items()} | {
        "sound": policy("return print('hi') or view.eligible[0]")
    }
    _, rows = ranked(tmp_path, files, *COIN_GAME, "--seconds", 1, "--memory", 32768)
    assert [(name, row["rank"]) for name, row in rows.items()] == [
        ("sound", 1),
        *((name, None) for name in sorted(faults)),
    ]
    assert [name for name, (_, words) in faults.items() if words not in rows[name]["error"]] == []


def test_plans_are_ranked_by_their_chance_of_the_goal(tmp_path, monkeypatch):
    monkeypatch.setenv("SAPPER_GAMES_CLASSIC_RAKE", "0")
    doubling = "2 * account.rounds[-1].stake if account.rounds and not account.rounds[-1].payout else 10**6"
    files = {
        "doubling": plan(doubling),
        "flat": plan("account.base_stake"),
        "unsure": plan(doubling, "import random"),
    }
    report, rows = ranked(
        tmp_path, files, *COIN_GAME, "--bankroll", 7, "--stop-win", 1, "--rounds", 3, "--runs", 1000
    )
    # Of the eight ways in which three tosses fall, doubling fails in one, and flat stakes in three.
    assert (rows["doubling"]["score"], rows["flat"]["score"], report["best"]) == (7 / 8, 5 / 8, None)
    assert [(rows[name]["exact"], rows[name]["rank"]) for name in files] == [(True, 1), (True, 3), (False, 1)]


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("self.seen.append(1) or 10**6 * len(self.seen)", "remembers"),
        ("10**6 * (1 + sum(1 for _ in account.rounds))", "looks back"),
    ],
)
def test_a_plan_that_may_depend_on_more_than_its_last_rounds_is_not_called_exact(tmp_path, answer, why):
    _, rows = ranked(
        tmp_path, {"rising": plan(answer) + "    seen = []"}, "--mines", 12, "--rounds", 6, "--runs", 2
    )
    assert why in rows["rising"]["why_simulated"]
    # Stakes of 1 to 6, at an edge of 4%.
    assert (rows["rising"]["exact"], rows["rising"]["score"]) == (
        False,
        pytest.approx(-0.04 * 3.5 * COIN, rel=1e-4),
    )


def test_a_stake_that_dwindles_is_no_slip_of_the_unit(tmp_path):
    files = {
        "halving": plan("account.base_stake >> len(account.rounds)"),
        "slip": plan("2 if account.rounds else 10**6"),
    }
    _, rows = ranked(tmp_path, files, *COIN_GAME, "--rounds", 15, "--runs", 20)
    assert (rows["halving"]["mean_limited"], "for 2 coins" in rows["slip"]["error"]) == (8, True)


def test_a_game_without_skill_says_so_and_ties_its_policies(tmp_path):
    files = {
        f"after{n}": policy(f"return sapper.BANK if view.steps == {n} else view.eligible[0]")
        for n in (1, 2, 3)
    }
    report, rows = ranked(tmp_path, files, "--mines", 9)
    assert ([row["rank"] for row in rows.values()], report["moves_matter"]) == ([1, 1, 1], False)
    assert "--stop-win" in sapper("rank", tmp_path / "after1.py", "--game", "towers").out


def test_with_a_plan_the_best_score_names_its_stake(tmp_path):
    (tmp_path / "flat.py").write_text(plan("account.base_stake"))
    shown = " ".join(sapper("rank", tmp_path, "--game", "towers", "--rounds", 2).out.split())
    assert re.search(r"is −0.0(\d)0000 at a stake of 1, and −0.000(\1)00 for a plan that always", shown), (
        shown
    )


def test_what_is_no_entry_is_named(tmp_path):
    assert sapper("rank", tmp_path).refused("found 0")
    assert sapper("rank", tmp_path / "missing.py").refused("can't read")
    assert sapper("rank", __file__.replace("rank/test_rank.py", "../README.md")).refused("neither a folder")


@pytest.mark.parametrize(("bankroll", "goal", "rounds"), list(itertools.product((1, 2, 5), (1, 4), (1, 5))))
def test_the_best_chance_of_a_goal_equals_a_search_of_every_run(bankroll, goal, rounds):
    @cache
    def chance(balance, left):
        if balance >= bankroll + goal or balance < 1 or not left:
            return Fraction(balance >= bankroll + goal)
        return sum(
            seen
            * max(
                win * chance(balance + n, left - 1) + (1 - win) * chance(balance - n, left - 1)
                for n in (1, 3)
                if n <= balance
            )
            for seen, win in ((Fraction(1, 6), 1), (Fraction(5, 6), Fraction(1, 5)))
        )

    rules = Variant(Double).rules({}, COIN)
    staking = Staking(parse_plan("flat"), rules.variant, COIN, bankroll * COIN, rounds, goal * COIN)
    assert best_chance_of_goal(staking, whole_table(rules)) == pytest.approx(float(chance(bankroll, rounds)))


def test_equal_entries_seldom_differ_in_rank_and_shared_draws_tell_close_ones_apart():
    dice, split = np.random.default_rng(random.Random(1).getrandbits(32)), 0
    for _ in range(100):
        scores = [ranking.measured_chance((dice.random(400) < 0.3).astype(float)) for _ in range(10)]
        split += max(ranking.ranks(sorted(scores, key=lambda score: -score.value))) > 1
    assert split <= 10
    draws = dice.random(2000)
    assert ranking.ranks(
        [ranking.measured_chance((draws < share).astype(float)) for share in (0.51, 0.5, 0.5)]
    ) == [1, 2, 2]
