"""The RTP monitor on simulated play: its false alarms, and how soon it notices a bias."""

import argparse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.money import COIN
from sapper_engine.rules.odds import chances, prospect
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.score import Score
from sapper_server.monitoring.evidence import alpha_among

ALPHA = alpha_among(len(SHIPPED))


class Trials(NamedTuple):
    runs: int
    rounds: int
    # The monitor is read after each so many rounds.
    every: int
    alpha: float = ALPHA


def alarms(rules: Rules, reveals: int, bias: float, trials: Trials, seed: int = 1) -> NDArray[np.float64]:
    """After how many rounds of `first:reveals` each run raises the alarm; infinity if it never does.

    `bias` is added to the RTP, by making the first reveal succeed more or less often than it should.
    """
    shares, scores = _endings(rules, reveals, bias)
    chance = np.random.default_rng(seed)
    raised = np.full(trials.runs, np.inf)
    for run in range(trials.runs):
        counts = chance.multinomial(trials.every, shares, trials.rounds // trials.every).cumsum(axis=0)
        for look, (surplus, squares) in enumerate((counts @ scores).tolist(), 1):
            if Score(surplus=surplus, squares=squares).alarming(trials.alpha):
                raised[run] = look * trials.every
                break
    return raised


def _endings(rules: Rules, reveals: int, bias: float) -> tuple[list[float], NDArray[np.float64]]:
    """Each way that a round can go: its chance, and what the monitor scores for it."""
    endings = []
    paths = [(1.0, rules.start, Score())]
    for step in range(reveals):
        following = []
        for chance, state, score in paths:
            if not rules.eligible(state):
                following.append((chance, state, score))
                continue
            move = rules.eligible(state)[0]
            total, successes = chances(rules, state, move)
            expected = sum(weight * rules.quote(after) for weight, after in successes) / total / rules.stake
            tilt = 1 + bias / expected if step == 0 else 1
            shares = [(tilt * weight / total, after) for weight, after in successes]
            for share, after in [*shares, (1 - sum(share for share, _ in shares), None)]:
                scored = Score()
                scored.add(score)
                scored.observe(
                    0 if after is None else rules.quote(after), prospect(rules, state, move), 0, rules.stake
                )
                if after is None:
                    endings.append((chance * share, scored))
                else:
                    following.append((chance * share, after, scored))
        paths = following
    endings += [(chance, score) for chance, _, score in paths]
    return [chance for chance, _ in endings], np.array([[s.surplus, s.squares] for _, s in endings])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| game | policy | false alarms in 2,000 runs | rounds to notice ±1 point: median | 9 runs in 10 |")
    print("|---|---|---|---|---|")
    for name, reveals in (("pattern", 1), ("pattern", 3), ("classic", 3), ("ladder", 2)):
        rules = Variant(SHIPPED[name]).rules({}, COIN)
        false = np.isfinite(alarms(rules, reveals, 0, Trials(2_000, 2_000_000, 2_000))).sum()
        noticed = np.concatenate(
            [alarms(rules, reveals, bias, Trials(250, 2_000_000, 2_000)) for bias in (-0.01, 0.01)]
        )
        median, most = np.quantile(noticed, [0.5, 0.9], method="higher")
        print(f"| `{name}` | `first:{reveals}` | {false} | {median:,.0f} | {most:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
