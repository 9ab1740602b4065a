"""`blackjack`, with cards that are put back. All of a state is public, so a card is drawn as it is seen."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sapper_engine.rules.contract import Chance, Choice, Game, Paid
from sapper_engine.rules.scene import Cards, Part, Text, Tone

ACE = 11
VALUES = {"A": ACE, **{str(value): value for value in range(2, 10)}, "T": 10, "J": 10, "Q": 10, "K": 10}
DEALER_STANDS = 17
# Scores beside the totals of 17 to 21. The higher wins, so a player who busts loses even if the dealer does.
BUST, DEALER_BUST, LOW, BLACKJACK = 0, 1, 16, 22


class Hand(Struct, frozen=True, gc=False):
    total: int = 0
    is_soft: bool = False  # an ace counts as 11
    size: int = 0  # 3 stands for any more than two cards
    pair: int = 0  # the value of both its cards, if they have one

    def plus(self, value: int) -> "Hand":
        total, aces = self.total + value, self.is_soft + (value == ACE)
        while total > 21 and aces:
            total, aces = total - 10, aces - 1
        pair = value if self.size == 1 and value == self.total else 0
        return Hand(total, aces > 0, min(3, self.size + 1), pair)

    def score(self, bust: int, may_be_blackjack: bool) -> int:
        if self.total == 21 and self.size == 2 and may_be_blackjack:
            return BLACKJACK
        return bust if self.total > 21 else max(LOW, self.total)


Turn = Literal["player", "peek", "choice", "double", "dealer", "over"]


class Play(Struct, frozen=True, gc=False, cache_hash=True):
    """All of a round that bears on what it pays."""

    turn: Turn = "player"
    dealer: Hand = Hand()
    hand: Hand = Hand()
    # After a split, the value of the card that will begin the second hand.
    waiting: int = 0
    # The score and the stakes of each hand that has been played.
    done: tuple[tuple[int, int], ...] = ()

    @property
    def is_split(self) -> bool:
        return bool(self.waiting or self.done)

    def dealt(self, value: int) -> "Play":
        if self.turn == "dealer":
            dealer = self.dealer.plus(value)
            turn: Turn = (
                "player" if dealer.size == 1 else "over" if dealer.total >= DEALER_STANDS else "dealer"
            )
            return Play(turn, dealer, self.hand, 0, self.done)
        after = Play("choice", self.dealer, hand := self.hand.plus(value), self.waiting, self.done)
        if not self.dealer.size:
            return replace(after, turn="dealer")
        if hand.size == 2 and not self.is_split:
            return replace(after, turn="peek") if self.dealer.total >= 10 else after.opened()
        if self.turn == "double":
            return after.stood(stakes=2)
        is_split_ace = self.hand.size == 1 and self.hand.total == ACE
        return after.stood() if hand.total >= 21 or is_split_ace else after

    def opened(self) -> "Play":
        """Once the dealer is known not to have blackjack."""
        return self.shown_down(self.dealer) if self.hand.total == 21 else replace(self, turn="choice")

    def shown_down(self, dealer: Hand) -> "Play":
        """A blackjack on either side ends the round at once."""
        return Play("over", dealer, done=((self.hand.score(BUST, True), 1),))

    def stood(self, stakes: int = 1) -> "Play":
        done = (*self.done, (self.hand.score(BUST, False), stakes))
        if self.waiting:
            return Play("player", self.dealer, Hand().plus(self.waiting), done=done)
        return Play("over" if all(score == BUST for score, _ in done) else "dealer", self.dealer, done=done)

    def returns(self) -> list[int | Fraction]:
        """What each hand pays back for each of its stakes."""
        dealer = self.dealer.score(DEALER_BUST, True)
        return [
            0 if score < dealer else 1 if score == dealer else Fraction(5, 2) if score == BLACKJACK else 2
            for score, _ in self.done
        ]


# With the cards on the table, which are only for the eye: the holder and the rank of each, as in "fKd6fA".
Table = tuple[Play, str]
DEALER, FIRST, SECOND = "d", "f", "s"


@lru_cache(maxsize=8192)
def outcomes(play: Play) -> list[tuple[int, Play, str]]:
    """Each weight, what follows, and the card that is turned up, if any."""
    holder = DEALER if play.turn in ("peek", "dealer") else SECOND if play.done else FIRST
    # The dealer's second card makes blackjack at the peek, or not at all.
    is_hole = holder == DEALER and play.dealer.size == 1
    making = [rank for rank, value in VALUES.items() if is_hole and play.dealer.total + value == 21]
    if play.turn != "peek":
        return [(1, play.dealt(value), holder + rank) for rank, value in VALUES.items() if rank not in making]
    beaten = play.shown_down(play.dealer.plus(21 - play.dealer.total))
    return [*((1, beaten, holder + rank) for rank in making), (len(VALUES) - len(making), play.opened(), "")]


class Blackjack(Game):
    """Get nearer to 21 than the dealer, without going over. Blackjack pays 3 to 2. Double on any two cards
    for one more stake and one more card. Split two cards of one value, once; split aces get one card each.
    The dealer looks for blackjack first, and stands on every 17. Every card goes back into the pack.
    """

    name = "blackjack"
    moves = ("stand", "hit", "double", "split")
    max_win = 8
    max_staked = 4
    canonical_looks_alike = True
    usual_rows = ((dict[str, int](), "best"),)

    def start(self) -> Table:
        return Play(), ""

    def node(self, table: Table) -> Chance | Choice | Paid:
        play, cards = table
        if play.turn == "over":
            return Paid(
                sum(stakes * paid for (_, stakes), paid in zip(play.done, play.returns(), strict=True))
            )
        if play.turn == "choice":
            moves = dict(self.offered(*table))
            return Choice(moves, costs={move: 1 for move in ("double", "split") if move in moves})
        return Chance([(weight, (after, cards + card)) for weight, after, card in outcomes(play)])

    def offered(self, play: Play, cards: str) -> Iterator[tuple[str, Table]]:
        yield "stand", (play.stood(), cards)
        yield "hit", (replace(play, turn="player"), cards)
        if play.hand.size == 2:
            yield "double", (replace(play, turn="double"), cards)
        if (value := play.hand.pair) and not play.is_split:
            split = Play("player", play.dealer, Hand().plus(value), waiting=value)
            yield "split", (split, SECOND.join(cards.rsplit(FIRST, 1)))

    def canonical(self, table: Table) -> Table:
        return table[0], ""

    def show(self, table: Table) -> dict[str, int | bool]:
        """An ace counts as 11. `hand` is 1 or 2 after a split, and otherwise 0."""
        play, (_, first, second) = table[0], _ranks(table[1])
        is_over = play.turn == "over"
        hand = _hand_of(second or first) if is_over else play.hand
        return {
            "dealer": play.dealer.total,
            "total": hand.total,
            "soft": hand.is_soft,
            "pair": 0 if play.is_split else hand.pair,
            "can_double": hand.size == 2 and not is_over,
            "hand": 2 * bool(second) if is_over else 1 if play.waiting else 2 * len(play.done),
        }

    def situation(self, table: Table) -> tuple[str, str] | str:
        play, hand = table[0], table[0].hand
        total, dealer = f"{'soft' if hand.is_soft else 'hard'} {hand.total}", _name(play.dealer.total)
        if play.is_split or hand.size != 2:
            since = ["a split"] * play.is_split + ["a hit"] * (hand.size > 2)
            return f"{total} v {dealer}, after {' and '.join(since)}"
        return f"pair {_name(hand.pair)}" if hand.pair else total, dealer

    def scene(self, table: Table) -> list[Part]:
        play, (dealer, *hands) = table[0], _ranks(table[1])
        hole = [None] * (len(dealer) == 1)
        parts: list[Part] = [Cards(_label("Dealer", dealer), [*_faces(dealer, 2), *hole])]
        names = ("First hand", "Second hand") if hands[1] else ("You",)
        returns = play.returns() if play.turn == "over" else []
        for place, (name, ranks) in enumerate(zip(names, hands, strict=False)):
            is_played = place < len(play.done)
            label = _label(name, ranks) + ", doubled" * (is_played and play.done[place][1] == 2)
            tone: Tone | None = "chosen" if hands[1] and place == len(play.done) else None
            if returns:
                tone = None if returns[place] == 1 else "good" if returns[place] else "bad"
            parts.append(Cards(label, _faces(ranks, place), tone))
        for name, (score, _), paid in zip(names, play.done, returns, strict=False):
            verdict = _verdict(score, play.dealer.score(DEALER_BUST, True), paid)
            parts.append(Text(f"{name}: {verdict.lower()}" if hands[1] else verdict))
        return parts


def _ranks(cards: str) -> list[str]:
    """Those of the dealer, and of the player's two hands."""
    held = list(zip(cards[::2], cards[1::2], strict=True))
    return ["".join(rank for its, rank in held if its == holder) for holder in (DEALER, FIRST, SECOND)]


def _hand_of(ranks: str) -> Hand:
    hand = Hand()
    for rank in ranks:
        hand = hand.plus(VALUES[rank])
    return hand


def _name(value: int) -> str:
    return "A" if value == ACE else str(value)


def _label(name: str, ranks: str) -> str:
    hand = _hand_of(ranks)
    return f"{name} ({'soft ' * (hand.is_soft and hand.total < 21)}{hand.total})" if ranks else name


def _faces(ranks: str, seat: int) -> list[str]:
    """Suits are not drawn, since they count for nothing. These only vary the look of a hand."""
    return [
        rank.replace("T", "10") + "♠♥♣♦"[(ord(rank) + place + seat) % 4] for place, rank in enumerate(ranks)
    ]


def _verdict(score: int, dealer: int, paid: int | Fraction) -> str:
    if paid == 1:
        return "A push, so the stake comes back."
    if BLACKJACK in (score, dealer):
        return "Blackjack pays 3 to 2." if paid else "The dealer has blackjack."
    if score == BUST or dealer == DEALER_BUST:
        return "The dealer busts, so you win." if paid else "Bust."
    return "You beat the dealer." if paid else "The dealer wins."
