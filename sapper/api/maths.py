"""The maths, for programs and notebooks. `docs/reference/python.md` describes these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import msgspec

from sapper.extras import require
from sapper.loading.games import GameLike, find_served, find_variant
from sapper.loading.options import check_micros, plain_int, read_keywords
from sapper.loading.rows import PolicyLike, Row, load_policy
from sapper_bots.referee.saved.rounds import Verification, verify_round
from sapper_engine.errors import SapperError, TooLarge, quoted
from sapper_engine.formats import plain
from sapper_engine.games.catalogue import Catalogue
from sapper_engine.maths.exact import distribution
from sapper_engine.rules.contract import Options
from sapper_engine.rules.money import COIN
from sapper_engine.rules.table import MAX_STATES, Budget
from sapper_engine.statistics.rows import judged


@dataclass(frozen=True)
class Returns:
    """What a policy returns, exactly. `distribution` has the chance of each payout, in micros."""

    game: str
    options: Options
    stake: int
    policy: str
    rtp: Fraction
    win_chance: Fraction
    # In stakes.
    largest_win: Fraction
    deviation: float
    distribution: Mapping[int, Fraction]
    # In stakes: all that a round takes on average, and its mean loss.
    mean_staked: Fraction
    house_edge: Fraction

    def __repr__(self) -> str:
        return (
            f"{self.policy} on {self.game} {plain(self.options)}".strip() + ", exactly\n"
            f"  rtp          {float(self.rtp):.5%}\n"
            f"  win_chance   {float(self.win_chance):.3%}\n"
            f"  largest_win  {float(self.largest_win):g}×\n"
            f"  deviation    {self.deviation:.2f} stakes"
        )


@dataclass(frozen=True)
class Simulated:
    """What a policy returned. `interval` is the 95% one, and `payouts` has how often each came, in micros."""

    game: str
    options: Options
    stake: int
    policy: str
    rounds: int
    rtp: float
    interval: tuple[float, float]
    win_chance: float
    # In stakes.
    largest_win: float
    payouts: Mapping[int, int]

    def __repr__(self) -> str:
        return (
            f"{self.policy} on {self.game} {plain(self.options)}".strip() + f", {self.rounds:,} rounds\n"
            f"  rtp          {self.rtp:.2%} ({self.interval[0]:.2%} to {self.interval[1]:.2%})\n"
            f"  win_chance   {self.win_chance:.3%}\n"
            f"  largest_win  {self.largest_win:g}×"
        )


def odds(
    policy: PolicyLike,
    game: GameLike = "pattern",
    stake: int = COIN,
    *,
    settings: Mapping[str, Any] | None = None,
    max_states: int = MAX_STATES,
    **options: Any,
) -> Returns:
    """What a policy returns, in exact fractions. The solver visits `max_states` states at most."""
    row = choose_row(policy, game, stake, settings, options, _count("max_states", max_states))
    advice = "sapper.simulate() measures it"
    if not row.policy.stateless:
        raise SapperError(
            f"{row.policy.name} has no exact odds, since it {getattr(row.policy, 'doubt', '')}: {advice}"
        )
    try:
        exact = distribution(*row, Budget(max_states))
    except TooLarge as error:
        raise TooLarge(f"{error}: {advice}") from None
    names = "rtp", "win_chance", "largest_win", "deviation", "mean_staked", "house_edge"
    return Returns(*_named(row), **{name: getattr(exact, name) for name in names}, distribution=exact.chances)


def simulate(
    policy: PolicyLike,
    game: GameLike = "pattern",
    stake: int = COIN,
    *,
    rounds: int = 100_000,
    seed: str | int = "sapper",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Simulated:
    """What a policy returns over so many rounds. A seed gives the same rounds here as in an audit."""
    require("audit", "sapper.simulate", "numba")
    # These take seconds to import.
    from sapper.commands.audit.trial import Trial
    from sapper_engine.games.simulations import simulation_of
    from sapper_engine.simulation.lineup import Lineup, Method

    rounds = _count("rounds", rounds)
    row = choose_row(policy, game, stake, settings, options)
    lineup = Lineup([row], simulation_of, Method())
    (tally,) = Trial(lineup, str(seed), [rounds]).pooled.tallies
    found, payouts = judged(row, lineup.exacts[0], tally, alpha=0.001), dict(sorted(tally.payouts.items()))
    return Simulated(
        *_named(row),
        rounds=tally.rounds,
        rtp=found["measured_rtp"],
        interval=tuple(found["interval"]),
        win_chance=1 - payouts.get(0, 0) / tally.rounds,
        largest_win=max(payouts) / row.rules.stake,
        payouts=payouts,
    )


def verify(round: object, game: GameLike | None = None) -> Verification:
    """Check an ended round against its proof. The result is true if it passes.

    A round of someone's own game needs that `game`.
    """
    record = msgspec.json.decode(msgspec.json.encode(round)) if isinstance(round, msgspec.Struct) else round
    if not isinstance(record, Mapping):
        raise SapperError(f"verify() takes a Round, or its fields as a dict, not {quoted(round)}")
    own: Sequence[Any] = [] if game is None else [find_served(game)]
    return verify_round(record, Catalogue(own).recorded)


def choose_row(
    policy: PolicyLike,
    game: GameLike,
    stake: int,
    settings: Mapping[str, Any] | None,
    options: dict[str, Any],
    states: int = MAX_STATES,
) -> Row:
    variant = find_variant(game, settings)
    rules = variant.rules(read_keywords(variant, options), check_micros(stake))
    return Row(rules, load_policy(policy, rules, states))


def _named(row: Row) -> tuple[str, Options, int, str]:
    return row.rules.name, row.rules.options, row.rules.stake, row.policy.name


def _count(name: str, given: int) -> int:
    if type(count := plain_int(given)) is not int or count < 1:
        raise SapperError(f"{name} is a whole number above 0, not {quoted(given)}")
    return count
