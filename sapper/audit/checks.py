"""The checks that come with every audit of an exact game. Each gives its part of report.json."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, repeat
from threading import Event

from sapper.audit.simulate import Group, build_groups, by_options
from sapper.progress import progress_bar
from sapper.report import bounds_fields, verdict
from sapper.rows import Row, load_policy
from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import recorded
from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.maths.optimal import bounds
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, MAX_STAKE
from sapper_engine.simulation import scripts
from sapper_engine.simulation.crosscheck import Difference, compare
from sapper_engine.simulation.kits import KITS
from sapper_engine.simulation.live_draw import LiveDraw
from sapper_engine.simulation.plain import deal
from sapper_engine.simulation.streams import Stream

SCRIPTED_PAIRS = 9_000
RANDOM_PATHS = 5_000
_CASES_AT_OTHER_STAKES = 500
# The live draw's default size, which is a second or two of HMAC.
_LIVE_WORDS = 500_000
_LIVE_BATCH = 10_000


def run_checks(
    rows: Sequence[Row], groups: Sequence[Group], seed: str, deals: int, alpha: float, stop: Event
) -> dict[str, Fields | None]:
    """A check that `stop` forestalls is None."""
    with progress_bar("Checking"):
        stakes = {} if stop.is_set() else five_stakes(rows)
        exact = None if stop.is_set() else exact_check(rows, stakes)
        cross = None if stop.is_set() else cross_check(groups, stakes, seed)
    return {"exact": exact, "cross_check": cross, "live_draw": live_draw(rows, deals, seed, alpha, stop)}


def five_stakes(rows: Sequence[Row]) -> dict[int, list[Row]]:
    """The rows that have an exact return, at the run's stake first and then at four that strain rounding."""
    rules = rows[0].rules
    step = rules.game.stake_step
    # The settings' limits on stakes play no part in the maths.
    game = recorded(rules.name, rules.variant.settings)
    others = [s for s in (step, 5 * step, 37 * step, MAX_STAKE, 10 * COIN) if s != rules.stake][:4]
    solvable = [row for row in rows if row.policy.stateless]
    found = {rules.stake: solvable}
    for stake in others:
        found[stake] = []
        for row in solvable:
            restaked = game.rules(row.rules.options, stake)
            try:
                policy = load_policy(row.policy.name, restaked)
            except SapperError:
                continue  # a user's policy may have been written for one stake alone
            if policy.stateless:
                found[stake].append(Row(restaked, policy))
    return found


def exact_check(rows: Sequence[Row], stakes: dict[int, list[Row]]) -> Fields:
    """Forward and backward solvers must agree: each row lies between the worst and the best policy."""
    variants = [rows[places[0]].rules for places in by_options(rows)]
    game = recorded(variants[0].name, variants[0].variant.settings)
    # The search takes up to half a second, so several sets of options have it at the run's stake only.
    searched = sorted(stakes) if len(variants) == 1 else [variants[0].stake]
    extremes, returns = [], []
    for stake in sorted(stakes):
        for options in (rules.options for rules in variants):
            least, most = Fraction(0), Fraction(1)
            if stake in searched:
                found = bounds(game.rules(options, stake))
                least, most = found.worst.value, found.best.value
                fields = bounds_fields(found) | {"verdict": verdict(most <= 1)}
                extremes.append({"options": options, "stake": stake, **fields})
            for row in (row for row in stakes[stake] if row.rules.options == options):
                exact = distribution(*row)
                passed = least <= exact.rtp <= most or _is_refund(exact)
                returns.append(row.label() | {"exact_rtp": float(exact.rtp), "verdict": verdict(passed)})
    passed = all(entry["verdict"] == "pass" for entry in (*extremes, *returns))
    return {"stakes": sorted(stakes), "rows": returns, "bounds": extremes, "verdict": verdict(passed)}


def cross_check(groups: Sequence[Group], stakes: dict[int, list[Row]], seed: str) -> Fields:
    """The very simulators of the run, and then their like at the other stakes."""
    filler = Stream(seed, "cross-check")
    models = [group.model for group in groups if group.compiled]
    others = [group.model for rows in list(stakes.values())[1:] for group in build_groups(rows)]
    found: Fields = {"edges": 0, "scripted": 0, "random": 0, "difference": None}
    try:
        for model in (*models, *others):
            edges = KITS[type(model.rules)].edges(model.rules, model.policies, filler)
            cases = scripts.around(edges, math.ceil(SCRIPTED_PAIRS / len(models)))
            if model in others:
                found["scripted"] += compare(model, islice(cases, _CASES_AT_OTHER_STAKES), filler)
                continue
            found["edges"] += len(edges)
            found["scripted"] += compare(model, cases, filler)
            paths = repeat((), math.ceil(RANDOM_PATHS / len(models)))
            found["random"] += compare(model, paths, filler, random_picks=True)
    except Difference as difference:
        found["difference"] = str(difference)
    return found | {"verdict": verdict(not found["difference"]) if models else None}


def live_draw(rows: Sequence[Row], deals: int, seed: str, alpha: float, stop: Event) -> Fields | None:
    """An honest draw fails with chance `alpha` at most, over all tests together."""
    variants = [rows[places[0]].rules for places in by_options(rows)]
    seeds = Stream(seed, "live-draw")
    tests = []
    with progress_bar("Dealing live", deals * len(variants)) as advance:
        for rules in variants:
            draw = LiveDraw(rules, KITS[type(rules)].outcomes(rules, deals), seeds)
            while batch := min(_LIVE_BATCH, deals - draw.deals):
                if stop.is_set():
                    return None
                draw.deal(batch)
                advance(batch)
            tests += [{"options": rules.options, "deals": deals, **test._asdict()} for test in draw.tests()]
    # Half is held back, because the chi-squared and normal laws are only limits.
    least = alpha / 2 / len(tests)
    return {
        "deals": deals * len(variants),
        "p_value_threshold": least,
        "tests": [test | {"verdict": verdict(test["p_value"] >= least)} for test in tests],
        "verdict": verdict(all(test["p_value"] >= least for test in tests)),
    }


def default_deals(rows: Sequence[Row]) -> int:
    """The live draw's deals for each set of options: fewer, the more words they take."""
    sample = Stream("", "sample")
    for places in by_options(rows) * 100:
        deal(rows[places[0]].rules, sample)
    return max(1_000, round(100 * _LIVE_WORDS // sample.drawn, -3))


def _is_refund(exact: Distribution) -> bool:
    """Banking at once is the one policy that the bounds leave out."""
    return exact.chances == {exact.stake: 1}
