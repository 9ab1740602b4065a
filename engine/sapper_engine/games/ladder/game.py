"""`ladder`: twelve steps, each a weighted coin toss, with Rain that adds to the multiplier."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, repeat
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.games.released import FlatRules, check_share
from sapper_engine.rules.contract import Chance, Choice, Fields, Game, Paid
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.money import CENT
from sapper_engine.rules.rules import Chances

# Multipliers and Rain are in hundredths of the stake.
TARGETS = (110, 125, 145, 175, 210, 260, 325, 410, 520, 660, 820, 1000)
TOP = TARGETS[-1]
RAIN_BOUND = 30_064_771
RAIN_TIERS = (5, 10, 25, 100, 900)
TIER_BOUNDS = (3_435_973_837, 4_166_118_277, 4_286_377_361, 4_294_537_799, WORD)
CLIMB = 0

_TIERS = [
    (high - low, tier) for (low, high), tier in zip(pairwise((0, *TIER_BOUNDS)), RAIN_TIERS, strict=True)
]


class Rung(NamedTuple):
    step: int = 0
    rain: int = 0
    # What is drawn next: the attempt, whether it rains, and how much.
    phase: Literal["resting", "attempt", "sky", "rain", "fallen"] = "resting"

    @property
    @lru_cache(maxsize=4096)  # noqa: B019 (rungs are few and small, and each is asked often)
    def multiplier(self) -> int:
        return min(TOP, TARGETS[self.step - 1] + self.rain) if self.step else 0


class _Record(msgspec.Struct):
    status: str
    step: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


class LadderRules(FlatRules):
    """Its one move is a `reveal` without a cell."""

    game: "Ladder"

    def chances(self, state: Rung, move: int | None) -> Chances:
        if move is None:
            return 1, ((1, state),)
        threshold = self.game.threshold(state)
        return WORD**3, [(threshold * weight, after) for weight, after in _successes(state.step, state.rain)]

    def quote(self, state: Rung) -> int:
        return 0 if state.phase == "fallen" else self.game.prize(state)

    def quote_after(self, successes: Sequence[tuple[int, Rung]]) -> int:
        """Before any Rain."""
        return self.quote(successes[0][1])

    def skip_rest(self, state: Rung, source: Words) -> None:
        """A climb takes all its words wherever it is banked, so that every policy meets the same climbs."""
        while self.eligible(state):
            state = self.sample(state, CLIMB, source)

    def published(self) -> Fields:
        rain = {"bound": RAIN_BOUND, "tiers": list(RAIN_TIERS), "tier_bounds": list(TIER_BOUNDS)}
        return {"ladder": {"targets": list(TARGETS), "rain": rain}}

    def moves_in(self, record: Mapping[str, Any]) -> Iterable[int]:
        claim = msgspec.convert(record, _Record)
        return repeat(CLIMB, claim.step + (claim.status == "lost"))

    def move_of(self, cell: int | None) -> int:
        if cell is not None:
            raise Refused("bad_request", "ladder has no cells: send `reveal` without `cell`")
        return CLIMB

    def cell_of(self, move: int) -> None:
        return None


class Ladder(Game):
    """Climb twelve steps, and bank on any of them. A slip loses the stake. Now and then it rains, which adds
    to the prize of this step and of all above it.
    """

    name = "ladder"
    settings: ClassVar = {"rtp": Fraction("0.97")}
    moves = ("climb",)
    max_win = TOP // 100
    usual_rows = tuple(({}, f"first:{step}") for step in range(1, len(TARGETS) + 1))
    _rules_class = LadderRules

    def check(self) -> None:
        check_share("rtp", self.rtp, too_high="would return more than 100%", too_low="is negative")
        if not 0 < self.rtp <= Fraction(9999, 10_000):
            raise ValueError(
                "rtp must be above 0 and at most 0.9999: thresholds round up, so 1 would pay over 100%"
            )

    def start(self) -> Rung:
        return Rung()

    def node(self, rung: Rung) -> Chance | Choice | Paid:
        step, rain, phase = rung
        match phase:
            case "attempt":
                above, threshold = Rung(step + 1, rain), self.threshold(rung)
                climbed = (threshold, above if above.multiplier == TOP else Rung(step + 1, rain, "sky"))
                return Chance(
                    [climbed, (WORD - threshold, Rung(step, rain, "fallen"))][: 1 + (threshold < WORD)]
                )
            case "sky":
                return Chance([(RAIN_BOUND, Rung(step, rain, "rain")), (WORD - RAIN_BOUND, Rung(step, rain))])
            case "rain":
                return Chance([(width, Rung(step, rain + tier)) for width, tier in _TIERS])
            case "fallen":
                return Paid(0)
        quote = Fraction(self.prize(rung), self.stake)
        if rung.multiplier == TOP:
            return Paid(quote)
        return Choice({"climb": Rung(step, rain, "attempt")}, bank=quote if step else None)

    def show(self, rung: Rung) -> Fields:
        return {"step": rung.step, "rain": rung.rain}

    def threshold(self, rung: Rung) -> int:
        """An attempt succeeds on a word under this, which makes it a fair bet, Rain and rounding included."""
        expected = sum([weight * self.prize(after) for weight, after in _successes(rung.step, rung.rain)])
        held, parts = (self.prize(rung), 1) if rung.step else (self.stake * self.rtp).as_integer_ratio()
        return min(WORD, -(-(WORD**3) * held // (parts * expected)))

    def prize(self, rung: Rung) -> int:
        """To the nearest cent, halves up."""
        return (self.stake // CENT * rung.multiplier + 50) // 100 * CENT


@lru_cache(maxsize=4096)
def _successes(step: int, rain: int) -> tuple[tuple[int, Rung], ...]:
    """Where a success can lead, the dry rung first, with weights that add up to WORD²."""
    dry = Rung(step + 1, rain)
    if dry.multiplier == TOP:
        return ((WORD**2, dry),)
    wet = [(RAIN_BOUND * width, Rung(step + 1, rain + tier)) for width, tier in _TIERS]
    return ((WORD - RAIN_BOUND) * WORD, dry), *wet
