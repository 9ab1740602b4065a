"""An audit, from the request to the report: line the rows up, play them, judge them, and note how."""

from dataclasses import replace
from threading import Event

from sapper.commands.audit import checks, layout, provenance
from sapper.commands.audit.figures import figures
from sapper.commands.audit.lineup import Lineup
from sapper.commands.audit.request import Request
from sapper.commands.audit.run import Run
from sapper.interrupts import interrupts
from sapper.loading.rows import choose_rows
from sapper.reports import Document, Section, estimate_fields, exact_fields
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.simulator import Findings, MeasuredSimulation
from sapper_engine.statistics.verdict import FALSE_ALARMS

MAX_POLICIES = 64
# Over all streams. Each may need a buffer of words, so this bounds the memory.
MAX_ROWS = 1_200
# How the false alarms are shared out. The other checks are exact, and raise none.
_RETURNS_ALPHA, _DRAW_ALPHA = 0.8 * FALSE_ALARMS, 0.2 * FALSE_ALARMS
_COMPILED_ROUNDS, _PLAIN_ROUNDS = 10_000_000, 20_000


def run_audit(variant: Variant, request: Request) -> Document:
    started = provenance.now()
    rows = choose_rows(variant, request.options, request.stake, request.policies)
    _check_sizes(variant, request, len(rows))
    lineup = Lineup(rows)
    deals = 0 if lineup.measured else request.deals or checks.usual_deals(lineup)
    rounds = request.rounds or (_COMPILED_ROUNDS if lineup.is_compiled else _PLAIN_ROUNDS)
    with interrupts() as stop:
        run = Run(lineup, request.seed, request.done or [rounds] * request.streams)
        data, sections = _by_itself(run, lineup.measured) if lineup.measured else _by_model(run, deals, stop)
    record = provenance.record(variant, replace(request, rounds=rounds, deals=deals or None), run, started)
    return Document(
        f"Audit: {variant.name}",
        data | {"verdict": _verdict(data), "reproduce": record},
        [*sections, *provenance.sections(record)],
        provenance.subtitle(record),
    )


def _check_sizes(variant: Variant, request: Request, rows: int) -> None:
    if isinstance(variant.usual.simulation(), MeasuredSimulation):
        if request.deals:
            raise SapperError(f"{variant.name} takes no --deals: set its size with --rounds and --streams")
    elif len(request.policies) > MAX_POLICIES:
        raise SapperError(f"an audit takes {MAX_POLICIES} policies at most, not {len(request.policies)}")
    elif rows > MAX_ROWS:
        raise SapperError(f"an audit takes {MAX_ROWS:,} rows at most, not {rows:,}")
    elif rows * request.streams > MAX_ROWS:
        raise SapperError(f"{rows} rows can have {MAX_ROWS // rows} streams at most")


def _by_model(run: Run, deals: int, stop: Event) -> Findings:
    checked = checks.run_checks(run.lineup, run.seed, deals, _DRAW_ALPHA, stop)
    counts, blocks = run.lineup.groups[0].simulator.describe(run.pooled.batches[0].events)
    data = figures(run, _RETURNS_ALPHA) | {"checks": checked}
    data["counts"] |= counts
    return Findings(data, layout.sections(run, data, blocks))


def _by_itself(run: Run, simulation: MeasuredSimulation) -> Findings:
    found, sections = simulation.judge(run.pooled.batches[0].events, run.seed)
    row = exact_fields(None) | found["row"] | estimate_fields(simulation.rules.estimate)
    centre, of = (row["expected_rtp"], "estimate") if row["estimate"] else (row["measured_rtp"], "this run")
    chart = layout.convergence(run, 0, "each stream", centre, row["measured_deviation"], of)
    data = {"rows": [each.label() | row for each in run.lineup.rows], "checks": found["checks"]}
    return Findings(data, [*sections, Section("Streams", [chart], terminal=False)])


def _verdict(data: Fields) -> str:
    each = [row for stream in data.get("streams", ()) for row in stream["rows"]]
    parts = [*data["rows"], *each, *data["checks"].values()]
    if any(part and part["verdict"] == "fail" for part in parts):
        return "fail"
    return "pass" if all(parts) else "incomplete"
