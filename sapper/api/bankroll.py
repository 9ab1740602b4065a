"""Bankrolls, for programs and notebooks."""

from collections.abc import Mapping
from typing import Any

from sapper.api.maths import choose_row
from sapper.commands.bankroll.figures import Bankroll, follow
from sapper.commands.bankroll.runs import Runs
from sapper.loading.games import GameLike
from sapper.loading.options import plain_int
from sapper.loading.plan import load_plan
from sapper.loading.rows import PolicyLike
from sapper_engine.rules.money import COIN, OPENING_BALANCE


def bankroll(
    policy: PolicyLike,
    game: GameLike = "pattern",
    stake: int = COIN,
    *,
    plan: object = "flat",
    bankroll: int = OPENING_BALANCE,
    rounds: int = 100,
    stop_win: int | None = None,
    stop_loss: int | None = None,
    runs: int | None = None,
    seed: str | int = "sapper",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Bankroll:
    """What becomes of a bankroll under a staking plan."""
    row = choose_row(policy, game, stake, settings, options)
    terms = plain_int(bankroll), plain_int(rounds), plain_int(stop_win), plain_int(stop_loss)
    return follow(Runs(row, load_plan(plan), *terms), plain_int(runs), str(seed))
