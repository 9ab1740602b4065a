"""`hilo`: is the next card higher or lower?"""

from fractions import Fraction
from typing import ClassVar, NamedTuple

from sapper_engine.rules.contract import Chance, Choice, Game, Paid
from sapper_engine.rules.scene import Cards, Part, Text

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUITS = "♦♥♠♣"
CARDS = range(52)


class Hand(NamedTuple):
    card: int | None = None
    wins: int = 0
    # The product of the numbers of ranks that won each guess so far, or 0 after a wrong one.
    ways: int = 1
    guess: str | None = None

    @property
    def face(self) -> str | None:
        return None if self.card is None else RANKS[self.card // 4] + SUITS[self.card % 4]


class HiLo(Game):
    """Guess whether the next card is higher or lower. Aces are high, an equal rank loses, and every card goes
    back into the pack. The bolder the guess, the more the prize grows. Bank after any right one.
    """

    name = "hilo"
    settings: ClassVar = {"rtp": Fraction("0.99"), "cap": 1_000, "guesses": 5}
    moves = ("higher", "lower")
    usual_rows = tuple(
        (dict[str, int](), policy) for policy in ("safest:1", "safest:3", "riskiest:1", "safest:end")
    )

    def check(self) -> None:
        if self.rtp <= 0 or self.cap < 3 * self.rtp:
            raise ValueError(
                "rtp must be above 0, and cap at least three times that, so that any card has a guess"
            )
        if not 1 <= self.guesses <= 50:
            raise ValueError("guesses must be 1 to 50")

    @property
    def max_win(self) -> int:
        return int(self.cap)

    def start(self) -> Hand:
        return Hand()

    def node(self, hand: Hand) -> Chance | Choice | Paid:
        card, wins, ways, guess = hand
        if card is None:
            return Chance((1, Hand(dealt)) for dealt in CARDS)
        if not ways:
            return Paid(0)
        rank = card // 4
        winning = {"higher": range(rank + 1, 13), "lower": range(rank)}
        if guess:
            ranks = winning[guess]
            return Chance(
                (1, Hand(dealt, wins + 1, ways * len(ranks)) if dealt // 4 in ranks else Hand(dealt, wins, 0))
                for dealt in CARDS
            )
        quote = self.rtp * Fraction(13**wins, ways)
        offered = [move for move, ranks in winning.items() if ranks and quote * 13 <= self.cap * len(ranks)]
        if wins == self.guesses or not offered:
            return Paid(quote)
        return Choice(
            {move: Hand(4 * rank, wins, ways, move) for move in offered}, bank=quote if wins else None
        )

    def show(self, hand: Hand) -> dict[str, object]:
        return {"card": hand.face, "wins": hand.wins}

    def scene(self, hand: Hand) -> list[Part] | None:
        if hand.guess:
            return None
        return [
            Cards("Card", [hand.face], None if hand.ways else "bad"),
            Text(
                f"Right guesses: {hand.wins} of {self.guesses}. Aces are high, and an equal rank loses.",
                "dim",
            ),
        ]

    def canonical(self, hand: Hand) -> Hand:
        """Suits don't matter."""
        return Hand(hand.card and hand.card // 4 * 4, *hand[1:])
