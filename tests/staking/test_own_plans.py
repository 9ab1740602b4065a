"""Plans and policies of a user's own, each run with its own copy."""

from dataclasses import dataclass, field
from functools import partial
from random import Random, randint

import pytest

import sapper
from sapper import COIN
from tests.cli.in_process import sapper as command
from tests.staking.test_bankroll import Dice

TERMS = {"bankroll": 15 * COIN, "stop_win": 5 * COIN, "rounds": 20}
MARTINGALE = """
{top}
class Plan:
    units = [1]
    def stake(self, account):
        {declared}
        {units} = 2 * {units} if account.rounds and not account.rounds[-1].payout else 1
        return {units} * account.base_stake
"""
KEPT = {
    "global": {"top": "units = 1", "declared": "global units", "units": "units"},
    "class": {"top": "", "declared": "", "units": "Plan.units[0]"},
    "neighbour": {"top": "import memory", "declared": "", "units": "memory.units"},
}


def plan_file(folder, answer):
    (path := folder / "plan.py").write_text(
        f"class Plan:\n    def stake(self, account):\n        return {answer}"
    )
    return path


def assert_is_a_martingale(plan):
    expected = sapper.bankroll("end", Dice, plan="martingale", runs=2, **TERMS).ahead
    assert sapper.bankroll("end", Dice, plan=plan, runs=1000, **TERMS).ahead == pytest.approx(
        expected, abs=0.045
    )


@pytest.mark.parametrize("place", KEPT)
def test_runs_share_nothing_of_a_file(tmp_path, place):
    (tmp_path / "memory.py").write_text("units = 1")
    (path := tmp_path / "plan.py").write_text(MARTINGALE.format(**KEPT[place]))
    assert_is_a_martingale(path)


@pytest.mark.parametrize("place", ["global", "class"])
def test_runs_share_nothing_of_a_programs_class_object_or_method(place):
    exec(MARTINGALE.format(**KEPT[place]), notebook := {"__name__": "notebook"})
    for plan in (notebook["Plan"], notebook["Plan"](), notebook["Plan"]().stake):
        assert_is_a_martingale(plan)
    assert (notebook["Plan"].units, notebook.get("units", 1)) == ([1], 1)


def test_runs_share_nothing_of_a_closure():
    units = 1

    def plan(account):
        nonlocal units
        units = 2 * units if account.rounds and not account.rounds[-1].payout else 1
        return units * account.base_stake

    assert_is_a_martingale(plan)


class Base:
    def coins(self):
        return COIN


@dataclass(slots=True, frozen=True)
class Tossing(Base):
    dice: Random = field(default_factory=lambda: Random(1))

    def stake(self, account):
        return Base.coins(self) * self.dice.randint(1, 2)


@pytest.mark.parametrize(
    "plan",
    [
        Tossing(),
        lambda _: COIN * randint(1, 2),
        partial(lambda _, dice: COIN * dice.randint(1, 2), dice=Random(1)),
    ],
)
def test_copies_of_a_programs_plan_do_not_draw_the_same_numbers(plan):
    assert COIN < sapper.bankroll("end", Dice, plan=plan, rounds=1, runs=100).mean_staked < 2 * COIN


def test_a_policys_memory_lasts_for_one_run(tmp_path):
    # It plays the first round of its life, and takes its stake straight back in all others.
    (path := tmp_path / "once.py").write_text(
        "import sapper\nplayed = []\nclass Once:\n    def move(self, view):\n"
        "        return sapper.BANK if played else played.append(1) or 0"
    )
    found = sapper.bankroll(path, "classic", mines=24, rounds=5, runs=100)
    assert (found.drawdown["median"], found.drawdown["deepest"], found.sampled_rounds) == (COIN, COIN, 500)


def test_a_policy_and_a_plan_in_one_class_see_each_others_memory(tmp_path):
    (path := tmp_path / "both.py").write_text(
        "import sapper\nclass Both:\n    rounds = 0\n"
        "    def stake(self, account):\n        self.rounds += 1\n        return account.base_stake\n"
        "    def move(self, view):\n        return 0 if self.rounds == 2 and not view.steps else sapper.BANK"
    )
    found = sapper.bankroll(path, "classic", plan=path, mines=24, rounds=5, runs=100)
    assert (found.drawdown["median"], found.drawdown["deepest"]) == (COIN, COIN)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("5", "for 5 coins, return 5 * sapper.COIN"),
        ("2.5", "for 2.5 coins"),
        ("account.balance / 1e6 / 50", "in micros"),
        ("2 if account.rounds else account.base_stake", "for 2 coins"),
        ("account.base_stake * 1_000_000", "micros already"),
        ("'ten'", "no amount of micros"),
        ("1 / 0", "on line 3"),
    ],
)
def test_a_faulty_plan_gets_one_line(tmp_path, answer, words):
    assert command("bankroll", "--plan", plan_file(tmp_path, answer), "--runs", 50).refused(words)


@pytest.mark.parametrize(
    ("answer", "limited"),
    [
        ("account.base_stake >> len(account.rounds)", 29),
        ("0", 30),
        ("account.base_stake + 1", 0),
        ("10**20", 30),
    ],
)
def test_stakes_that_a_limit_changed_are_counted(tmp_path, answer, limited):
    flags = "--plan", plan_file(tmp_path, answer), "--rounds", 30, "--runs", 20, "--bankroll", 1_000_000
    assert command("bankroll", *flags, "--json").json()["rows"][0]["mean_limited"] == limited
    assert ("outside the game's limits" in command("bankroll", *flags).out) == bool(limited)
