"""A run under a staking plan, played live. It follows the rules that `sapper bankroll` computes with."""

from array import array
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from sapper.loading.rows import Row
from sapper.reports import Chart, Facts, Section, charts
from sapper_bots.client.planner import Planner
from sapper_bots.runner.scoreboard import Receipt
from sapper_engine.formats import counted, percent
from sapper_engine.maths.bankroll import GOING, Ending, Run
from sapper_engine.maths.staking import Integers
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, format_coins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENDINGS = {
    "stop_win": "the profit reached --stop-win",
    "stop_loss": "the loss reached --stop-loss",
    "ruin": "ruin: the balance can't cover the next stake",
    "rounds": "it played all its rounds",
    None: "it was cut short",
}


class StakedRun:
    def __init__(self, row: Row, run: Run) -> None:
        """The run's bankroll becomes the wallet's balance."""
        self._row, self._run = row, run
        self._planner = lru_cache(maxsize=128)(self._make_planner)
        self._balances = array("q")
        self._staked = 0
        # The next stake, once the plan has been asked.
        self._stakes: Integers | None = None
        self._ending: Ending | None = None

    def next_round(self, balance: int) -> Planner | None:
        if not self._balances:
            self._run = replace(self._run, bankroll=balance)
            self._levels, _, self._stakes = self._run.begin(1)
            self._balances.append(balance)
        elif self._stakes is None:
            self._stakes = self._run.stakes(self._levels, balances := np.array([balance]))
            (ending,) = self._run.endings(balances, self._stakes, len(self._balances) - 1)
            self._ending = None if ending == GOING else Ending(ending)
        return self._planner(int(self._stakes[0])) if self._ending is None else None

    def note(self, receipt: Receipt) -> None:
        stakes, payouts = (np.array([receipt.round[name]]) for name in ("stake", "payout"))
        self._levels, self._stakes = self._run.plan.after(self._levels, stakes, payouts), None
        self._staked += int(stakes[0])
        self._balances.append(receipt.balance)

    def fields(self) -> Fields:
        """For the JSON row. Stakes differ and stops look at luck, so no interval or band would hold."""
        balances = np.array(self._balances or [0])
        profit = int(balances[-1] - balances[0])
        return {
            "plan": self._run.plan.name,
            "ending": None if self._ending is None else self._ending.name.lower(),
            "rounds": len(balances) - 1,
            "staked": self._staked,
            "profit": profit,
            "balance": int(balances[-1]),
            "drawdown": int((np.maximum.accumulate(balances) - balances).max()),
            "measured_rtp": 1 + profit / self._staked if self._staked else None,
            "verdict": "pass",
        } | dict.fromkeys(("interval", "band", "rtp_with_faults", "rtp_floor", "stepwise_floor"))

    def section(self, row: Fields) -> Section:
        def coins(micros: int) -> str:
            return "−" * (micros < 0) + format_coins(abs(micros))

        facts = {
            "plan": f"{row['plan']}, playing {row['policy']}",
            "ended": f"after {counted(row['rounds'], 'round')}: {_ENDINGS[row['ending']]}",
            "balance": f"from {coins(row['balance'] - row['profit'])} to {coins(row['balance'])}",
            "profit": f"{coins(row['profit'])}, on stakes of {coins(row['staked'])}",
            "deepest drawdown": coins(row["drawdown"]),
        }
        note = "One run is luck. `sapper bankroll` gives the chance of each ending."
        if row["house_edge"] is not None:
            mean = coins(int(round(-row["house_edge"] * row["staked"], -4)))
            edge = percent(2)(row["house_edge"])
            note = f"At a house edge of {edge}, the mean profit on such stakes is {mean}. {note}"
        return Section(
            "The bankroll", [Facts(facts), note, Chart("Balance", "After each round.", self._draw)]
        )

    def _make_planner(self, stake: int) -> Planner:
        rules, policy = self._row.rules.variant.rules(self._row.rules.options, stake), self._row.policy
        # A policy with a memory keeps it from stake to stake.
        return Planner(rules, self._row.policy_under(rules) if policy.stateless else policy)

    def _draw(self, axes: "Axes") -> None:
        axes.plot(np.array(self._balances) / COIN, color=charts.MEASURED, lw=1.2)
        axes.axhline(self._run.bankroll / COIN, color=charts.EXACT, lw=0.6)
        axes.locator_params("x", integer=True)
        axes.set(xlabel="rounds", ylabel="balance, coins")
