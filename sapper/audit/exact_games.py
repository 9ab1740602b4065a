"""The audit of a game that has an exact model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from sapper.audit import checks, exact_report
from sapper.audit.reproduce import closing_sections, now, reproduction, subtitle
from sapper.audit.request import Request
from sapper.audit.running import run_streams
from sapper.audit.simulate import Group, StreamRun, build_groups
from sapper.interrupts import interrupts
from sapper.report import Document, exact_fields, judged
from sapper.rows import Row, choose_rows
from sapper_engine.errors import SapperError
from sapper_engine.maths.exact import Distribution
from sapper_engine.maths.policy import choices_in
from sapper_engine.maths.verdict import FALSE_ALARMS, interval
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.view import after_success
from sapper_engine.simulation.model import Results

MAX_POLICIES = 64
# Over all streams. Each may need a buffer of words, so this bounds the memory.
MAX_ROWS = 1_200
# How the false alarms are shared out. The other checks are exact, and raise none.
_RETURNS_ALPHA, _DRAW_ALPHA = 0.8 * FALSE_ALARMS, 0.2 * FALSE_ALARMS
_COMPILED_ROUNDS, _PLAIN_ROUNDS = 10_000_000, 20_000


def audit(request: Request) -> Document:
    if len(request.policies) > MAX_POLICIES:
        raise SapperError(f"an audit takes {MAX_POLICIES} policies at most, not {len(request.policies)}")
    game = request.load_game()
    rows = choose_rows(game, request.options, request.stake, request.policies)
    compiled = all(row.policy.stateless for row in rows)
    plan = request.plan(rounds=_COMPILED_ROUNDS if compiled else _PLAIN_ROUNDS)
    if len(rows) * len(plan.rounds) > MAX_ROWS:
        raise SapperError(f"{len(rows)} policies can have {MAX_ROWS // len(rows)} streams at most")
    deals = request.deals or checks.default_deals(rows)
    started = now()
    exacts = [row.exact() for row in rows]
    groups = build_groups(rows)
    runs = [StreamRun(groups, plan.seed, name) for name in plan.rounds]
    advances = {run.name: run.advance for run in runs}
    with interrupts() as stop:
        if compiled:
            done = run_streams(plan, advances)
        else:
            # A user's code runs in one thread, and in an order that can be repeated.
            done = run_streams(plan, advances, largest_slice=1_000, workers=1)
        checked = checks.run_checks(rows, groups, plan.seed, deals, _DRAW_ALPHA, stop)

    pooled = _pool(runs)
    data = _figures(rows, exacts, runs, pooled)
    data.update(counts=_counts(groups, runs, pooled), checks=checked)
    data["verdict"] = _verdict(data)
    data["reproduce"] = record = reproduction(
        replace(request, deals=deals), plan, game.settings, done, started
    )
    sections = exact_report.sections(data, rows, exacts, runs, pooled)
    return Document(f"Audit: {game.name}", data, [*sections, *closing_sections(record)], subtitle(record))


def _verdict(data: Fields) -> str:
    each = [row for stream in data["streams"] for row in stream["rows"]]
    parts = [*data["rows"], *each, *data["checks"].values()]
    if any(part and part["verdict"] == "fail" for part in parts):
        return "fail"
    return "pass" if all(parts) else "incomplete"


def _pool(runs: Sequence[StreamRun]) -> list[Results]:
    pooled = [Results() for _ in runs[0].results]
    for run in runs:
        for total, results in zip(pooled, run.results, strict=True):
            total.add(results)
    return pooled


def _figures(
    rows: Sequence[Row],
    exacts: Sequence[Distribution | None],
    runs: Sequence[StreamRun],
    pooled: Sequence[Results],
) -> Fields:
    """Every row is judged on each stream, and pooled. Bonferroni's rule holds however they are correlated."""
    alpha = _RETURNS_ALPHA / (len(rows) * (len(runs) + (len(runs) > 1)))
    level = 1 - 0.05 / (len(rows) * len(runs))
    known = [
        row.label() | {"base_target": _base_target(row)} | exact_fields(exact)
        for row, exact in zip(rows, exacts, strict=True)
    ]

    def measured(results: Sequence[Results]) -> list[Fields]:
        return [
            fields | _measured(row, exact, own, alpha)
            for fields, row, exact, own in zip(known, rows, exacts, results, strict=True)
        ]

    streams = []
    for run in runs:
        lines = measured(run.results)
        for line, exact, own in zip(lines, exacts, run.results, strict=True):
            line["simultaneous_interval"] = exact and list(interval(exact, own.payouts, level))
        streams.append({"name": run.name, "rounds": run.rounds, "words": run.words, "rows": lines})
    return {"rows": measured(pooled), "z": NormalDist().inv_cdf((1 + level) / 2), "streams": streams}


def _measured(row: Row, exact: Distribution | None, results: Results, alpha: float) -> Fields:
    payouts, stake = results.payouts, row.rules.stake
    fields = judged(row, exact, results, alpha)
    wins = payouts.total() - payouts[0]
    return fields | {
        "measured_house_edge": 1 - fields["measured_rtp"],
        "measured_win_chance": wins / payouts.total(),
        "measured_mean_win": results.paid / (wins * stake) if wins else None,
        "measured_largest_win": max(payouts) / stake,
        "caps_reached": results.capped,
    }


def _base_target(row: Row) -> float | None:
    """The multiplier that a policy banks at without any bonus, unless that depends on its picks."""
    rules, policy = row
    if not policy.stateless:
        return None
    state, steps = rules.start, 0
    while len(choices := choices_in(rules, policy, state, steps)) == 1:
        state, steps = after_success(rules, state, choices[0]), steps + 1
    return None if choices else rules.quote(state) / rules.stake


def _counts(groups: Sequence[Group], runs: Sequence[StreamRun], pooled: Sequence[Results]) -> Fields:
    events: Counter[str] = sum((run.events for run in runs), Counter())
    return {
        "rounds": sum(run.rounds for run in runs),
        "words": sum(run.words for run in runs),
        "largest_win": max(max(results.payouts) for results in pooled) / groups[0].model.rules.stake,
        "caps_reached": max(results.capped for results in pooled),
        **groups[0].model.describe(events),
    }
