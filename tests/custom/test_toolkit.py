"""The maths from Python, with policies as objects."""

import math
import random
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from random import choice

import msgspec
import numpy as np
import pytest

import sapper
from sapper import BANK, COIN
from sapper_engine.maths.policy import parse_policy
from tests.engine.play import find_record, rules_of
from tests.games.loading import (
    flag,
    rules,
    without_fresh_processes,  # noqa: F401
)

ONE_REVEAL = {0: Fraction(102, 524), 1_192_037: Fraction(422, 524)}
CALLS = []


def lowest(view):
    return min(view.eligible)


@dataclass
class Stops:
    after: int = 1

    def move(self, view):
        return sapper.BANK if view.steps >= math.floor(self.after) else lowest(view)


class Counting:
    calls = 0

    def move(self, view):
        self.calls += 1
        return BANK if view.steps else 0


@pytest.mark.parametrize("policy", ["first:1", Stops, Stops(1), lambda view: BANK if view.can_bank else 0])
def test_a_policy_as_text_a_class_an_object_or_a_function(policy):
    found = sapper.odds(policy)
    assert (found.distribution, found.win_chance) == (ONE_REVEAL, Fraction(422, 524))
    assert found.rtp == Fraction(422 * 1_192_037, 524 * COIN)
    assert "95.99993%" in repr(found)


@pytest.mark.parametrize(
    ("policy", "doubt"),
    [
        (lambda view: random.choice(view.eligible), "uses random"),
        (lambda view: choice(view.eligible), "uses|holds"),
        (lambda view: CALLS.append(1) or view.eligible[0], "remembers"),
        (lambda view: view.eligible[id(view) % 2], "uses id"),
        (lambda view: sapper.Client and 0, "uses sapper"),
        (lambda view, dice=random: dice.choice(view.eligible), "uses random"),
        (Counting(), "remembers"),
    ],
)
def test_an_object_that_may_depend_on_more_has_no_exact_odds(policy, doubt):
    with pytest.raises(sapper.SapperError, match=f"since it ({doubt})"):
        sapper.odds(policy)
    assert getattr(policy, "calls", 0) == 0


def test_a_game_as_a_name_a_file_or_a_class():
    from tests.games.kinds import Tower

    found = [
        sapper.odds("2", game, 3 * COIN, doors=2, settings={"rtp": "0.9"})
        for game in ("towers", flag("tower"), Tower)
    ]
    assert [each.distribution for each in found] == [{0: Fraction(3, 4), 10_800_000: Fraction(1, 4)}] * 3
    assert sapper.odds(lambda view: "sneak", flag("gauntlet")).win_chance == Fraction(27, 64)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((7,), "a policy is text"),
        (("1", "chess"), "no game"),
        (("1", "pattern", 1.5), "micros"),
        (("end", "cascade"), "simulate"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(sapper.SapperError, match=words):
        sapper.odds(*arguments)


def test_a_notebooks_integers_and_paths_are_taken(tmp_path):
    (plan := tmp_path / "plan.py").write_text(
        "class Double:\n    stake = lambda _, seen: 2 * seen.base_stake"
    )
    numbers = {"stake": COIN, "bankroll": 50 * COIN, "rounds": 3, "stop_loss": 40 * COIN, "runs": 2}
    found = sapper.bankroll("1", plan=plan, **{name: np.int64(value) for name, value in numbers.items()})
    assert found.mean_staked == 6 * COIN
    with pytest.raises(sapper.SapperError, match="there can be 2 to"):
        sapper.bankroll("1", runs="9")


def test_verify_takes_a_round_or_its_fields():
    record = find_record(rules_of("pattern"), parse_policy("2"), "banked")
    assert sapper.verify(record)
    assert sapper.verify(msgspec.convert(record, sapper.Round)).verdict == "pass"
    failed = sapper.verify(record | {"payout": 1})
    assert (bool(failed), failed.differs) == (False, "payout")
    own = find_record(rules("guess"), parse_policy("2"), "banked")
    assert (bool(sapper.verify(own)), bool(sapper.verify(own, flag("guess")))) == (False, True)


def test_a_policy_that_is_stuck_in_a_c_call_ends_the_command(tmp_path):
    (tmp_path / "stuck.py").write_text(
        "class Stuck:\n    def move(self, view):\n        return sum(range(10**15))"
    )
    command = [sys.executable, "-m", "sapper", "odds", "--policy", "stuck.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "stuck.py gave no answer in time: on line 3" in done.stderr
