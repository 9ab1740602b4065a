"""The sections of `sapper odds --strategy` and `--mistakes`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from sapper.loading.policy import CustomPolicy
from sapper.loading.rows import Row
from sapper.reports import Block, Column, Section, Table, percent
from sapper.reports.returns import chance, options_in, row_name
from sapper_engine.errors import SapperError
from sapper_engine.formats import counted
from sapper_engine.maths import teaching
from sapper_engine.maths.merges import check_strategy_merges
from sapper_engine.maths.optimal import extreme
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.statistics.rows import option_fields

_LISTED = 40
_SITUATION = Column("situation", "situation")


class Teacher:
    """It keeps the last strategy for the next question, and takes a row's own where there is one."""

    def __init__(self, rows: Sequence[Row], states: int) -> None:
        self._rows = rows
        self._states = states
        self.best = lru_cache(maxsize=1)(self._solve)

    def strategy(self, data: Fields) -> Section:
        """Adds `strategy` to the data."""
        data["strategy"], charts, situations = [], [], []
        for rules in dict.fromkeys(rules for rules, _ in self._rows):
            advised = teaching.advice(self.best(rules))
            chart = teaching.chart(advised)
            listed = [
                {key: value for key, value in each._asdict().items() if key != "cell"}
                | {"margin": None if each.margin is None else float(each.margin)}
                for each in advised
            ]
            data["strategy"].append(option_fields(rules) | {"chart": chart or None, "situations": listed})
            options = {"options": options_in(option_fields(rules))}
            charts += [options | {"situation": row} | cells for row, cells in chart.items()]
            situations += [options | each for each in listed]
        options_column = Column("options", "options", terminal=len(data["strategy"]) > 1)
        columns = (
            options_column,
            _SITUATION,
            Column("best", "best move"),
            Column("second", "next best"),
            Column("margin", "worse by, stakes", "{:.5f}".format),
        )
        table = Table("strategy", columns, situations, "The best move in each situation")
        if not charts:
            return Section("Strategy", _shortened(table, "situation"))
        across = dict.fromkeys(key for row in charts for key in row if key not in ("options", "situation"))
        chart_columns = (options_column, replace(_SITUATION, title=""), *(Column(key, key) for key in across))
        return Section(
            "Strategy",
            [
                Table("chart", chart_columns, charts, "The best move"),
                f"All {len(situations):,} situations are in --json, and in the strategy.csv of --out.",
                replace(table, terminal=False, page=False),
            ],
        )

    def mistakes(self, lines: Sequence[Fields]) -> Section:
        """Adds `mistakes` and `gap` to each row's line."""
        summaries, listed = [], []
        for (rules, policy), line in zip(self._rows, lines, strict=True):
            if isinstance(policy, CustomPolicy) and policy.doubt:
                raise SapperError(f"--mistakes needs exact figures, but {policy.name} {policy.doubt}")
            best = self.best(rules)
            found = teaching.mistakes(best, policy, Budget(self._states))
            gap, edge = sum(each.cost for each in found), extreme(best)[1]
            line |= {"gap": float(gap), "gap_fraction": str(gap), "best_house_edge": float(edge)}
            line["mistakes"] = [
                each._asdict()
                | {
                    "frequency": float(each.frequency),
                    "cost": float(each.cost),
                    "cost_fraction": str(each.cost),
                }
                for each in found
            ]
            name = row_name(line, lines)
            listed += [{"policy": name} | each for each in line["mistakes"]]
            summaries.append(
                f"{name} departs from the best play in {counted(len(found), 'way')}. Together they cost "
                f"{float(gap):.6%} of a stake a round: its house edge is {float(edge + gap):.6%}, and "
                f"the best play's is {float(edge):.6%}."
                if found
                else f"{name} makes no mistake: no policy loses less."
            )
        columns = (
            Column("policy", "policy", terminal=len(lines) > 1),
            _SITUATION,
            Column("played", "plays"),
            Column("best", "best"),
            Column("frequency", "of rounds", chance),
            Column("cost", "costs", percent(6)),
        )
        table = Table("mistakes", columns, listed, "Mistakes, dearest first")
        return Section("Mistakes", [*summaries, *_shortened(table, "mistake")])

    def _solve(self, rules: Rules) -> Strategy:
        if not rules.names:
            raise SapperError(f"{rules.name} has no choices, so there is no strategy to learn")
        solved = (policy for own, policy in self._rows if own is rules and isinstance(policy, Strategy))
        strategy = next(solved, None) or Strategy(rules, Budget(self._states))
        check_strategy_merges(strategy)
        return strategy


def _shortened(table: Table, noun: str) -> list[Block]:
    """People get the top of a long table, and its CSV has all."""
    if len(table.rows) <= _LISTED:
        return [table]
    return [
        replace(table, name=f"{table.name}_top", rows=table.rows[:_LISTED]),
        f"These are the first {_LISTED} of {counted(len(table.rows), noun)}. All are in --json, and in the "
        f"{table.file} of --out.",
        replace(table, terminal=False, page=False),
    ]
