"""`ladder`: steps, each a weighted coin toss, with Rain that adds to the multiplier."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Literal, NamedTuple

from sapper_engine import formats
from sapper_engine.games.shares import check_share
from sapper_engine.rules.contract import Chance, Choice, Fields, Game, Options, Paid
from sapper_engine.rules.draw import WORD
from sapper_engine.rules.money import CENT
from sapper_engine.rules.scene import Grid, Part, Text, Tile

_Tiers = tuple[tuple[Fraction, Fraction], ...]

CLIMB = 0
MAX_STEPS, MAX_TIERS, MAX_TOP = 30, 8, 10_000


class Rung(NamedTuple):
    step: int = 0
    rain: int = 0
    # What is drawn next: the attempt, whether it rains, and how much.
    phase: Literal["resting", "attempt", "sky", "rain", "fallen"] = "resting"


class Shape:
    """A ladder's settings as play uses them: multipliers in hundredths of the stake, and chances in words."""

    def __init__(self, targets: tuple[Fraction, ...], chance: Fraction, tiers: _Tiers) -> None:
        _check_shape(targets, chance, tiers)
        self.targets = [int(100 * target) for target in targets]
        self.top = self.targets[-1]
        self.rain_bound = round(chance * WORD)
        self.tiers = [int(100 * adds) for adds, _ in tiers]
        self.tier_bounds = [round(share * WORD) for share in accumulate(share for _, share in tiers)]
        self.tier_widths = [high - low for low, high in pairwise((0, *self.tier_bounds))]
        self.successes = lru_cache(maxsize=4096)(self._successes)

    def multiplier(self, rung: Rung) -> int:
        return min(self.top, self.targets[rung.step - 1] + rung.rain) if rung.step else 0

    def _successes(self, step: int, rain: int) -> list[tuple[int, Rung]]:
        """Where a success can lead, the dry rung first, with weights that add up to WORD²."""
        dry = Rung(step + 1, rain)
        if self.multiplier(dry) == self.top or not self.rain_bound:
            return [(WORD**2, dry)]
        wet = zip(self.tier_widths, self.tiers, strict=True)
        return [
            ((WORD - self.rain_bound) * WORD, dry),
            *((self.rain_bound * width, Rung(step + 1, rain + adds)) for width, adds in wet),
        ]


_shape = lru_cache(maxsize=32)(Shape)


def _decimals(text: str) -> tuple[Fraction, ...]:
    return tuple(map(Fraction, text.split()))


class Ladder(Game):
    """Climb the steps, and bank on any of them. A slip loses the stake. Now and then it rains, which adds to
    the prize of this step and of all above it.
    """

    name = "ladder"
    settings: ClassVar = {
        "rtp": Fraction("0.97"),
        "targets": _decimals("1.1 1.25 1.45 1.75 2.1 2.6 3.25 4.1 5.2 6.6 8.2 10"),
        "rain_chance": Fraction("0.007"),
        # What each adds to the multiplier, and its share of all Rain.
        "rain_tiers": tuple(map(_decimals, ("0.05 0.8", "0.1 0.17", "0.25 0.028", "1 0.0019", "9 0.0001"))),
    }
    moves = ("climb",)
    # Before any Rain.
    quotes_least = True

    def __init__(self) -> None:
        self.shape = _shape(self.targets, self.rain_chance, self.rain_tiers)

    @classmethod
    def complete_settings(cls, given: Mapping[str, Any], read: Callable[[str], str] | None) -> Fields:
        """The steps and the Rain are long, so a round records them only where an operator has set them."""
        return {"rtp": cls.settings["rtp"], **given}

    @property
    def usual_rows(self) -> list[tuple[Options, str]]:
        return [({}, f"first:{step}") for step in range(1, len(self.targets) + 1)]

    @property
    def max_win(self) -> Fraction:
        return max(self.targets[-1], Fraction(self.prize(Rung(len(self.targets))), self.stake))

    def check(self) -> None:
        check_share("rtp", self.rtp, too_high="would return more than 100%", too_low="is negative")
        if not 0 < self.rtp <= Fraction(9999, 10_000):
            raise ValueError(
                "rtp must be above 0 and at most 0.9999: thresholds round up, so 1 would pay over 100%"
            )

    def start(self) -> Rung:
        return Rung()

    def node(self, rung: Rung) -> Chance | Choice | Paid:
        (step, rain, phase), shape = rung, self.shape
        match phase:
            case "attempt":
                above = Rung(step + 1, rain)
                climbed = above if shape.multiplier(above) == shape.top else Rung(step + 1, rain, "sky")
                return _under(self.threshold(rung), climbed, Rung(step, rain, "fallen"))
            case "sky":
                return _under(shape.rain_bound, Rung(step, rain, "rain"), Rung(step, rain))
            case "rain":
                return Chance(
                    zip(shape.tier_widths, [Rung(step, rain + adds) for adds in shape.tiers], strict=True)
                )
            case "fallen":
                return Paid(0)
        quote = Fraction(self.prize(rung), self.stake)
        if shape.multiplier(rung) == shape.top:
            return Paid(quote)
        return Choice({"climb": Rung(step, rain, "attempt")}, bank=quote if step else None)

    def show(self, rung: Rung) -> Fields:
        return {"step": rung.step, "rain": rung.rain}

    def scene(self, rung: Rung) -> list[Part] | None:
        if rung.phase not in ("resting", "fallen"):
            return None
        tiles = []
        for step in range(1, len(self.targets) + 1):
            prize = formats.prize(Fraction(self.shape.multiplier(Rung(step, rung.rain)), 100))
            if step < rung.step:
                tiles.append(Tile("ok", "dim"))
            elif step == rung.step + 1 and rung.phase == "fallen":
                tiles.append(Tile("slip", "bad"))
            else:
                tiles.append(Tile(prize, "good" if step == rung.step else None))
        rain = f", Rain {rung.rain}% of the stake" if rung.rain else ""
        return [Grid(tiles, min(6, len(tiles))), Text(f"Step {rung.step} of {len(tiles)}{rain}.", "dim")]

    def threshold(self, rung: Rung) -> int:
        """An attempt succeeds on a word under this, which makes it a fair bet, Rain and rounding included."""
        expected = sum(
            [weight * self.prize(after) for weight, after in self.shape.successes(rung.step, rung.rain)]
        )
        held, parts = (self.prize(rung), 1) if rung.step else (self.stake * self.rtp).as_integer_ratio()
        return min(WORD, -(-(WORD**3) * held // (parts * expected)))

    def prize(self, rung: Rung) -> int:
        """To the nearest cent, halves up."""
        return (self.stake // CENT * self.shape.multiplier(rung) + 50) // 100 * CENT


def _under(bound: int, below: Rung, otherwise: Rung) -> Chance:
    """One word decides."""
    return Chance([outcome for outcome in ((bound, below), (WORD - bound, otherwise)) if outcome[0]])


def _check_shape(targets: tuple[Fraction, ...], chance: Fraction, tiers: _Tiers) -> None:
    def in_hundredths(values: Sequence[Fraction]) -> bool:
        return all(0 < value <= MAX_TOP and not 100 * value % 1 for value in values)

    rising = all(low < high for low, high in pairwise(targets))
    if not (0 < len(targets) <= MAX_STEPS and targets[0] >= 1 and rising and in_hundredths(targets)):
        raise ValueError(
            f"targets takes 1 to {MAX_STEPS} rising multipliers from 1 to {MAX_TOP:,}, "
            "with two decimals at most, such as [1.5, 2, 4]"
        )
    if not 0 <= chance <= Fraction(1, 2):
        raise ValueError("rain_chance takes a chance from 0 to 0.5, such as 0.007")
    if not (
        0 < len(tiers) <= MAX_TIERS
        and all(len(tier) == 2 and tier[1] * WORD >= 2 for tier in tiers)
        and in_hundredths([adds for adds, _ in tiers])
        and len({adds for adds, _ in tiers}) == len(tiers)
        and sum(share for _, share in tiers) == 1
    ):
        raise ValueError(
            f"rain_tiers takes 1 to {MAX_TIERS} pairs of what Rain adds, with two decimals at most, "
            "and its share. The shares add up to 1, as in [[0.1, 0.9], [2, 0.1]]"
        )
