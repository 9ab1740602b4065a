"""A run under a staking plan, played live. It follows the rules that `sapper bankroll` computes with."""

from array import array
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from sapper.commands.bankroll.runs import Runs
from sapper.commands.bots.request import BotsRequest
from sapper.loading.plan import load_plan
from sapper.loading.rows import Row
from sapper.reports import Block, Chart, Facts, charts
from sapper_bots.client.chooser import Chooser
from sapper_bots.runner.scoreboard import PassedRound
from sapper_engine.formats import counted, percent
from sapper_engine.maths.bankroll.terms import OneRun
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, OPENING_BALANCE, format_coins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDS = 100
_ENDINGS = {
    "stop_win": "the profit reached --stop-win",
    "stop_loss": "the loss reached --stop-loss",
    "ruin": "ruin: the balance can't cover the next stake",
    "rounds": "it played all its rounds",
    None: "it was cut short",
}


class StakedRun:
    def __init__(self, row: Row, request: BotsRequest) -> None:
        """The run's bankroll becomes the wallet's balance."""

        plan, stops = load_plan(request.plan or "flat"), (request.stop_win, request.stop_loss)
        runs = Runs(row, plan, OPENING_BALANCE, request.rounds or _ROUNDS, *stops)
        runs.staking.check()
        self._row, self._run, self._plan = row, OneRun(runs.staking), plan.name
        # A policy with a memory keeps it from stake to stake, and shares it with a plan in the same file.
        self._own_policy = runs.policy_of and cache(partial(runs.policy_of, 0))
        self._chooser = lru_cache(maxsize=128)(self._make_chooser)
        self._balances = array("q")
        self._staked = 0

    def next_round(self, balance: int) -> Chooser | None:
        if not self._balances:
            self._balances.append(balance)
        stake = self._run.next_stake(balance)
        return self._chooser(stake) if stake else None

    def note(self, passed: PassedRound) -> None:
        staked = passed.round.get("staked") or passed.round["stake"]
        self._run.note(staked, passed.round["payout"])
        self._staked += staked
        self._balances.append(passed.balance)

    def fields(self) -> Fields:
        """For the JSON row. Stakes differ and stops look at luck, so no interval or band would hold."""
        balances, ending = np.array(self._balances or [0]), self._run.ending
        profit = int(balances[-1] - balances[0])
        return {
            "plan": self._plan,
            "ending": None if ending is None else ending.name.lower(),
            "rounds": len(balances) - 1,
            "staked": self._staked,
            "limited": self._run.limited,
            "profit": profit,
            "balance": int(balances[-1]),
            "drawdown": int((np.maximum.accumulate(balances) - balances).max()),
            "measured_rtp": 1 + profit / self._staked if self._staked else None,
            "verdict": "pass",
        } | dict.fromkeys(("interval", "band", "rtp_with_faults", "rtp_floor", "stepwise_floor"))

    def blocks(self, row: Fields) -> list[Block]:
        def coins(micros: int) -> str:
            return "−" * (micros < 0) + format_coins(abs(micros))

        facts = {
            "plan": f"{row['plan']}, playing {row['policy']}",
            "ended": f"after {counted(row['rounds'], 'round')}: {_ENDINGS[row['ending']]}",
            "balance": f"from {coins(row['balance'] - row['profit'])} to {coins(row['balance'])}",
            "profit": f"{coins(row['profit'])}, on stakes of {coins(row['staked'])}",
            "deepest drawdown": coins(row["drawdown"]),
        }
        if row["limited"]:
            facts["limited"] = f"the game's limits changed {counted(row['limited'], 'stake')}"
        note = "One run is luck. `sapper bankroll` gives the chance of each ending."
        if row["exact_rtp"] is not None:
            mean = coins(int(round((row["exact_rtp"] - 1) * row["staked"], -4)))
            rtp = percent(2)(row["exact_rtp"])
            note = f"At a return of {rtp}, the mean profit on such stakes is {mean}. {note}"
        return [Facts(facts), note, Chart("Balance", "After each round.", self._draw)]

    def _make_chooser(self, stake: int) -> Chooser:
        rules = self._row.rules.variant.rules(self._row.rules.options, stake)
        return Chooser(rules, self._own_policy() if self._own_policy else self._row.policy_under(rules))

    def _draw(self, axes: "Axes") -> None:
        axes.plot(np.array(self._balances) / COIN, color=charts.MEASURED, lw=1.2)
        axes.axhline((self._balances or [0])[0] / COIN, color=charts.EXACT, lw=0.6)
        axes.locator_params("x", integer=True)
        axes.set(xlabel="rounds", ylabel="balance, coins")
