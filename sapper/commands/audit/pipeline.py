"""An audit, from the request to the report: line the rows up, play them, check, judge, and note how."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from threading import Event

from sapper.commands.audit import layout, provenance
from sapper.commands.audit.figures import figures
from sapper.commands.audit.request import Request
from sapper.commands.audit.trial import Trial
from sapper.interrupts import interrupts
from sapper.loading.rows import Row, choose_rows
from sapper.reports import Document
from sapper.reports.progress import progress_bar
from sapper.reports.returns import is_vague_pass
from sapper_engine.errors import GameError, SapperError
from sapper_engine.games.simulations import simulation_of
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation import checks
from sapper_engine.simulation.lineup import Lineup, Method
from sapper_engine.statistics.wording import TOO_FEW

MAX_POLICIES = 64
# Over all streams. Each may need a buffer of words, so this bounds the memory.
MAX_ROWS = 1_200
_COMPILED_ROUNDS, _PLAIN_ROUNDS = 10_000_000, 20_000


def run_audit(variant: Variant, request: Request) -> Document:
    started = provenance.now()
    with progress_bar("Solving"):
        rows = choose_rows(
            variant, request.options, request.stake, request.policies, states=request.method.states
        )
        _check_sizes(variant, request, len(rows))
        lineup = Lineup(rows, simulation_of, request.method)
        rounds = request.rounds or (_COMPILED_ROUNDS if lineup.is_compiled else _PLAIN_ROUNDS)
    deals = request.deals or (checks.usual_deals(lineup) if lineup.has_model else None)
    with interrupts() as stop:
        trial = Trial(lineup, request.seed, request.done or [rounds] * request.streams)
        checked = _against_model(rows, trial, deals, stop) if deals else {}
        own = lineup.groups[0].simulator.findings(trial.pooled.batches[0].events, request.seed)
    data: Fields = figures(trial, own) | {"checks": checked | own.checks}
    each = [row for stream in data["streams"] for row in stream["rows"]]
    data["verdict"] = checks.audit_verdict([*data["rows"], *each, *data["checks"].values()])
    data["reproduce"] = record = provenance.record(
        variant, replace(request, rounds=rounds, deals=deals), trial, started
    )
    sections = [*layout.sections(trial, data, own), *provenance.sections(record)]
    is_vague = data["verdict"] == "pass" and all(map(is_vague_pass, data["rows"]))
    return Document(f"Audit: {variant.name}", data, sections, provenance.subtitle(record), TOO_FEW * is_vague)


def _check_sizes(variant: Variant, request: Request, rows: int) -> None:
    if request.deals and not simulation_of(variant.usual).has_model:
        raise SapperError(f"{variant.name} takes no --deals: set its size with --rounds and --streams")
    if len(request.policies) > MAX_POLICIES:
        raise SapperError(f"an audit takes {MAX_POLICIES} policies at most, not {len(request.policies)}")
    if rows > MAX_ROWS:
        raise SapperError(f"an audit takes {MAX_ROWS:,} rows at most, not {rows:,}")
    if rows * request.streams > MAX_ROWS:
        raise SapperError(f"{rows} rows can have {MAX_ROWS // rows} streams at most")


def _against_model(rows: Sequence[Row], trial: Trial, deals: int, stop: Event) -> dict[str, Fields | None]:
    """A check that Ctrl-C forestalls is None. One that doesn't apply has a verdict of None."""
    lineup, seed = trial.lineup, trial.seed
    with progress_bar("Checking"):
        others = {} if stop.is_set() else _at_other_stakes(rows, lineup)
        exact = None if stop.is_set() else checks.exact_check(lineup, others)
        cross = None if stop.is_set() else checks.cross_check(lineup, others.values(), seed)
    with progress_bar("Dealing live", deals * len(lineup.simulations)) as advance:

        def goes_on(batch: int) -> bool:
            advance(batch)
            return not stop.is_set()

        live = checks.live_draw(lineup, deals, seed, goes_on)
    edge = checks.edge_check(lineup, trial.pooled.tallies)
    return {"exact": exact, "cross_check": cross, "live_draw": live, **({"edge": edge} if edge else {})}


def _at_other_stakes(rows: Sequence[Row], lineup: Lineup) -> dict[int, Lineup]:
    """The rows that have an exact return, at stakes that strain rounding."""
    rules = rows[0].rules
    states = min(lineup.method.states, simulation_of(rules).states_at_other_stakes)
    solved = [row for row, exact in zip(rows, lineup.exacts, strict=True) if exact]
    return {
        stake: Lineup(list(_restaked(solved, stake, lineup.method.states)), simulation_of, Method(states))
        for stake in checks.other_stakes(rules)
    }


def _restaked(rows: Sequence[Row], stake: int, states: int) -> Iterator[Row]:
    for row in rows:
        try:
            rules = checks.restaked(row.rules, stake)
            yield Row(rules, row.policy_under(rules, states))
        except GameError:
            raise
        except SapperError:
            continue  # a user's game or policy may have been written for some stakes alone
