"""The report of `sapper rank`."""

from collections.abc import Mapping

from sapper.commands.bankroll.report import limits_note, run_terms
from sapper.commands.rank.processes import Outcome
from sapper.commands.rank.scoring import Contest, Scored
from sapper.loading.rows import Row
from sapper.reports import Block, Column, Document, Section, Table, count, percent, span
from sapper.reports.returns import options_in
from sapper_engine.formats import plain
from sapper_engine.maths.ranking import ranks
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, format_coins


def rank_report(contest: Contest, outcomes: Mapping[str, Outcome]) -> Document:
    staking, rules = contest.staking, contest.rules
    scored = {name: each for name, each in outcomes.items() if isinstance(each, Scored)}
    errors = {name: each for name, each in outcomes.items() if isinstance(each, str)}
    order = sorted(scored, key=lambda name: -scored[name].score.value)
    rows = [
        _row(name, rank, scored[name])
        for name, rank in zip(order, ranks([scored[name].score for name in order]), strict=True)
    ]
    rows += [_row(name, None, None) | {"error": error} for name, error in errors.items()]
    has_plans = staking.plan.name != "flat" or any(each.has_plan for each in scored.values())
    best = contest.best.score(staking, any_stakes=has_plans)
    show, ends = (
        (percent(3), span(2)) if staking.stop_win else (_coins, lambda pair: " to ".join(map(_coins, pair)))
    )
    columns = (
        Column("rank", "rank"),
        Column("entry", "entry"),
        Column("score", "reaches the goal" if staking.stop_win else "coins a round", show),
        Column("interval", "95% interval", ends),
        Column("method", "method"),
    )
    lines = [row | {"method": _method(row)} for row in rows]
    blocks: list[Block] = [
        Table("ranking", columns, lines[: len(scored)]),
        Table("errors", (Column("entry", "not ranked"), Column("error", "why")), lines[len(scored) :]),
        Table(
            "simulated",
            (Column("entry", "simulated"), Column("why_simulated", "why")),
            [row for row in rows if row["why_simulated"]],
        ),
        *([] if best is None else [_best(contest, show(best), has_plans)]),
        *_notes(contest, has_plans, best, rows),
        *limits_note({name: each.mean_limited for name, each in scored.items()}, staking),
    ]
    data = {
        "game": rules.name,
        "options": rules.options,
        "settings": rules.variant.settings,
        "stake": rules.stake,
        "policy": contest.policy.name,
        "plan": staking.plan.name,
        "bankroll": staking.bankroll,
        "rounds": staking.rounds,
        "stop_win": staking.stop_win,
        "stop_loss": staking.stop_loss,
        "best": best,
        "moves_matter": contest.best.moves_matter,
        "rows": rows,
    }
    terms = [*filter(None, [plain(options_in(Row(rules, contest.policy).label()))]), *run_terms(staking)]
    return Document(f"Ranking: {rules.name}", data, [Section("Entries", blocks)], ", ".join(terms))


def _row(name: str, rank: int | None, scored: Scored | None) -> Fields:
    score = scored and scored.score
    return {
        "entry": name,
        "rank": rank,
        "score": score and score.value,
        "exact": bool(score and score.pulls is None),
        "interval": score and score.interval,
        "runs": len(score.pulls) if score and score.pulls is not None else None,
        "why_simulated": scored and scored.why_simulated,
        "mean_limited": scored and scored.mean_limited,
        "error": None,
    }


def _method(row: Fields) -> str:
    return f"{count(row['runs'])} runs" if row["runs"] else "exact"


def _best(contest: Contest, best: str, has_plans: bool) -> str:
    """With plans, the best is to stake the least, which says little of how well an entry plays."""
    staking, profit = contest.staking, contest.best.profit
    if not (has_plans and profit and staking.limits.min_stake < staking.stake):
        return f"The best possible score is {best}."
    return (
        f"The best possible score is {_coins(float(profit))} at a stake of {format_coins(staking.stake)}, "
        f"and {best} for a plan that always stakes the least, {format_coins(staking.limits.min_stake)}."
    )


def _notes(contest: Contest, has_plans: bool, best: float | None, rows: list[Fields]) -> list[str]:
    staking, profit, notes = contest.staking, contest.best.profit, []
    if not staking.stop_win:
        if not contest.best.moves_matter:
            notes.append(
                f"{contest.rules.name} gives every policy the same return, so the mean profit can't tell "
                "good play from bad. Give the entries a goal, as in --stop-win 20 --bankroll 100."
            )
        elif has_plans:
            notes.append("A plan loses less just by staking less. To compare plans, add --stop-win.")
    elif best is None and profit is not None and profit <= 0:
        ceiling = staking.bankroll / (staking.bankroll + staking.stop_win)
        notes.append(f"No entry can pass {ceiling:.3%}, which is the most that a fair game would allow.")
    if any(row["runs"] for row in rows):
        notes.append("Simulated entries meet the same draws. Those that can't be told apart share a rank.")
    return notes


def _coins(micros: float) -> str:
    return f"{micros / COIN:+,.6f}".replace("-", "−")
