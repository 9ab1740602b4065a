"""The JSON rows that `audit`, `bots` and `odds` share: a policy's exact return, and what was measured.

A figure's plain name is for its exact value, and `measured_` goes before what a run found.
"""

from sapper_engine.formats import verdict
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.optimal import Bounds
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Estimate, Fields
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.estimate import from_estimate
from sapper_engine.statistics.tally import Tally


def label(rules: Rules, policy: Policy) -> Fields:
    """The fields with which every row begins."""
    return {"game": rules.name, **option_fields(rules), "stake": rules.stake, "policy": policy.name}


def option_fields(rules: Rules) -> Fields:
    """The options by their values, and `labels` for those that have one."""
    labels = {
        name: option.labels[option.values.index(rules.options[name])]
        for name, option in rules.game.options.items()
        if option.labels
    }
    return {"options": rules.options, **({"labels": labels} if labels else {})}


def exact_fields(exact: Distribution | None) -> Fields:
    """They are null where there are none."""
    return {
        "exact_rtp": exact and float(exact.rtp),
        "house_edge": exact and float(exact.house_edge),
        "mean_staked": exact and float(exact.mean_staked),
        "win_chance": exact and float(exact.win_chance),
        "mean_win": exact and float(exact.mean_win),
        "largest_win": exact and float(exact.largest_win),
        "deviation": exact and exact.deviation,
    }


def bounds_fields(bounds: Bounds) -> Fields:
    fields: Fields = {}
    for name, (rtp, house_edge, policy) in bounds._asdict().items():
        fields |= {f"{name}_rtp": float(rtp), f"{name}_rtp_fraction": str(rtp)}
        fields |= {f"{name}_house_edge": float(house_edge), f"{name}_policy": policy.name}
    return fields


def estimate_fields(estimate: Estimate | None) -> Fields:
    return {
        "expected_rtp": estimate and estimate.rtp,
        "expected_interval": estimate and list(from_estimate(estimate).interval),
        "estimate": estimate and estimate._asdict(),
    }


def judged(row: tuple[Rules, Policy], exact: Distribution | None, tally: Tally, alpha: float) -> Fields:
    """A row's measured figures, held against the exact ones, or else an estimate, or else its score."""
    # SciPy takes a second to import, and `odds` does without it.
    from sapper_engine.statistics.verdict import Judgement, Scored, judge, judge_estimate, judge_score

    if not tally.rounds:
        return {"rounds": 0, "measured_rtp": None, "interval": None, "band": None, "verdict": None}
    rules = row[0]
    found: Judgement | Scored
    if exact is not None:
        found = judge(exact, tally, alpha)
        test: Fields = {"band": list(found.band), "detectable": found.detectable}
    elif estimate := rules.estimate:
        found = judge_estimate(rules, estimate, tally, alpha)
        test = {"band": list(found.band), "detectable": found.detectable, **estimate_fields(estimate)}
    else:
        found = judge_score(rules, tally, alpha)
        test = {"band": None, "expected_rtp": found.expected}
        test |= {"expected_interval": found.expected_interval and list(found.expected_interval)}
        test |= {"score": found.score, "score_band": list(found.band)}
    measured = {"rounds": found.rounds, "measured_rtp": found.measured, "interval": list(found.interval)}
    return measured | test | {"verdict": verdict(found.passed)}
