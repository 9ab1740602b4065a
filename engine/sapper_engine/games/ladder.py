"""`ladder`: twelve steps, each a weighted coin toss, with Rain that adds to the multiplier."""

from bisect import bisect_right
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from sapper_engine.chance import WORD, Words
from sapper_engine.game import STEP, Fields, Game, Options, Rules, check_share
from sapper_engine.money import CENT

# Multipliers and Rain are in hundredths of the stake.
TARGETS = (110, 125, 145, 175, 210, 260, 325, 410, 520, 660, 820, 1000)
TOP = TARGETS[-1]
RAIN_BOUND = 30_064_771
RAIN_TIERS = (5, 10, 25, 100, 900)
TIER_BOUNDS = (3_435_973_837, 4_166_118_277, 4_286_377_361, 4_294_537_799, WORD)

_TIER_WIDTHS = [high - low for low, high in pairwise((0, *TIER_BOUNDS))]


class Rung(NamedTuple):
    step: int
    rain: int

    @property
    @lru_cache(maxsize=1024)  # noqa: B019 (rungs are few and small, and each deal asks twice a step)
    def multiplier(self) -> int:
        return min(TOP, TARGETS[self.step - 1] + self.rain) if self.step else 0


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rtp: Decimal = Decimal("0.97")


class Ladder(Game):
    name = "ladder"
    stake_step = CENT
    usual_rows = tuple(({}, f"first:{step}") for step in range(1, len(TARGETS) + 1))

    def _configure(self, settings: Mapping[str, Any]) -> Settings:
        checked = msgspec.convert(settings, Settings)
        check_share("rtp", checked.rtp, too_high="would return more than 100%", too_low="is negative")
        if not 0 < checked.rtp <= Decimal("0.9999"):
            raise ValueError(
                "rtp must be above 0 and at most 0.9999: thresholds round up, so 1 would pay over 100%"
            )
        self._rtp = checked.rtp.as_integer_ratio()
        return checked

    def cap(self) -> int:
        return TOP // 100

    def _rules(self, options: Options, stake: int) -> "LadderRules":
        return LadderRules(self, options, stake, self._rtp)

    def describe(self) -> Fields:
        rain = {"bound": RAIN_BOUND, "tiers": list(RAIN_TIERS), "tier_bounds": list(TIER_BOUNDS)}
        return {**super().describe(), "ladder": {"targets": list(TARGETS), "rain": rain}}


class LadderRules(Rules[Rung, Words]):
    """Each step is drawn when it is taken, or the time that `start` takes would tell the climb's height."""

    __slots__ = ("_rtp",)

    first = Rung(0, 0)

    def __init__(self, game: Ladder, options: Options, stake: int, rtp: tuple[int, int]) -> None:
        super().__init__(game, options, stake)
        self._rtp = rtp

    def threshold(self, state: Rung) -> int:
        """The next attempt succeeds on a word under this."""
        return _threshold(self.stake, self._rtp, state)

    def deal(self, source: Words) -> tuple[Rung, ...]:
        rung = self.first
        climb = []
        while rung.multiplier < TOP and (after := self.reveal(rung, STEP, source)):
            climb.append(rung := after)
        return tuple(climb)

    def hide(self, source: Words) -> Words:
        return source

    def eligible(self, state: Rung) -> tuple[int, ...]:
        return (STEP,) if state.multiplier < TOP else ()

    def reveal(self, state: Rung, move: int, hidden: Words) -> Rung | None:
        if next(hidden) >= self.threshold(state):
            return None
        rung = Rung(state.step + 1, state.rain)
        if rung.multiplier < TOP and next(hidden) < RAIN_BOUND:
            return Rung(rung.step, rung.rain + RAIN_TIERS[bisect_right(TIER_BOUNDS, next(hidden))])
        return rung

    def chances(self, state: Rung, move: int) -> tuple[int, list[tuple[int, Rung]]]:
        threshold = self.threshold(state)
        return WORD**3, [(threshold * weight, rung) for weight, rung in _after_success(state)]

    def quote(self, state: Rung) -> int:
        return _quote(self.stake, state)

    def steps(self, state: Rung) -> int:
        return state.step

    def largest_payout(self) -> int:
        return self.stake * self.game.cap()

    def show(self, state: Rung) -> Fields:
        return {"step": state.step, "rain": state.rain}


def _quote(stake: int, rung: Rung) -> int:
    return (stake // CENT * rung.multiplier + 50) // 100 * CENT


@lru_cache(maxsize=1024)
def _after_success(rung: Rung) -> tuple[tuple[int, Rung], ...]:
    """Where a success can lead, with weights that add up to WORD²."""
    dry = Rung(rung.step + 1, rung.rain)
    if dry.multiplier == TOP:
        return ((WORD**2, dry),)
    wet = [
        (RAIN_BOUND * width, Rung(dry.step, dry.rain + tier))
        for width, tier in zip(_TIER_WIDTHS, RAIN_TIERS, strict=True)
    ]
    return (((WORD - RAIN_BOUND) * WORD, dry), *wet)


# One rung at a time and bounded, so that a stream of new stakes costs neither a stall nor memory.
@lru_cache(maxsize=4096)
def _threshold(stake: int, rtp: tuple[int, int], rung: Rung) -> int:
    held, divisor = (_quote(stake, rung), 1) if rung.step else (stake * rtp[0], rtp[1])
    expected = sum(weight * _quote(stake, after) for weight, after in _after_success(rung))
    return min(WORD, -(-(WORD**3) * held // (divisor * expected)))
