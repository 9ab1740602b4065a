"""What one move can lead to, up to the next choice. A move of None is the chance that opens a round."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Words, drawer, words
from sapper_engine.rules.memo import keep
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import Chances, chances_from
from sapper_engine.rules.table import Budget

# These are worked out during play, so they get a small budget, and past it a sample.
_MOST_STATES = 2_000
_SAMPLE = 200

# Called now and then during long work, which it can stop by raising.
Poll = Callable[[], None] | None


class Prizes(NamedTuple):
    """A move's successes by their quotes, which hold at any stake."""

    chance: Fraction
    total: int
    # The weight of each multiplier, which is given as two integers.
    weights: Sequence[tuple[int, int, int]]
    # False if a success leads to a choice that can't bank, and so has no prize yet.
    are_all_known: bool
    is_exact: bool


class Prospect(NamedTuple):
    """What a move could do to the quote, in micros. A loss counts as 0."""

    mean: float
    variance: float
    top: int


class MoveOdds(NamedTuple):
    """The chance that a move doesn't lose, the quote after it if there is one, and its further stake."""

    move: int
    chance: float
    prize: int | None
    cost: int
    is_exact: bool


def chances(rules: Rules, state: State, move: int | None) -> Chances:
    """Raises `TooLarge` where working them out exactly would hold up play."""
    found, is_exact = rough_chances(rules, state, move)
    if not is_exact:
        raise _too_large(rules)
    return found


def rough_chances(rules: Rules, state: State, move: int | None) -> tuple[Chances, bool]:
    """The chances, or else those of a fixed sample; and whether they are exact."""
    chosen = rules.chosen(state, move)
    found: tuple[Chances, bool] | None = rules.tree.derived.get(key := ("chances", chosen))
    if found is None:
        found = _work_out(rules, chosen)
        keep(rules.tree.derived, key, found, 2 + len(found[0][1]))
    return found


def sample(rules: Rules, state: State, move: int | None, source: Words) -> State:
    """What a move would do on other words."""
    return rules.settle(rules.chosen(state, move), drawer(source), [])


def prizes(rules: Rules, state: State, move: int | None) -> Prizes:
    return _prizes_from(rules, rules.chosen(state, move))


def prospect(rules: Rules, state: State, move: int | None) -> Prospect:
    """Raises `TooLarge` where it would have to be sampled."""
    if not (found := _prizes_from(rules, rules.chosen(state, move))).is_exact:
        raise _too_large(rules)
    return _weigh(found, rules.stake)


def rough_prospect(rules: Rules, state: State, move: int | None) -> tuple[float, Prospect]:
    """The chance that the move doesn't lose, and its prospect. They may be those of a fixed sample."""
    found = prizes(rules, state, move)
    return float(found.chance), _weigh(found, rules.stake)


def move_odds(rules: Rules, state: State, move: int) -> MoveOdds:
    found = prizes(rules, state, move)
    return MoveOdds(move, *_chance_and_prize(rules, found), rules.cost(state, move), found.is_exact)


def odds(rules: Rules, state: State, poll: Poll = None) -> list[MoveOdds]:
    node, listed, last = rules.node(state), [], None
    for move, chosen in zip(node.eligible, node.following, strict=False):
        # On a board, many moves in a row are alike.
        if (found := _prizes_from(rules, chosen, poll)) is not last:
            last, (chance, prize) = found, _chance_and_prize(rules, found)
        cost = rules.cost(state, move) if node.costs else 0
        listed.append(MoveOdds(move, chance, prize, cost, found.is_exact))
    return listed


def _prizes_from(rules: Rules, chosen: State, poll: Poll = None) -> Prizes:
    alike, game = chosen, rules.tree.game
    # Equal payouts in the end, which is all that `canonical` promises by itself, need not mean equal quotes.
    if merges := game.canonical_is_symmetry or game.canonical_looks_alike:
        alike = rules.canonical(chosen)
    found: Prizes | None = rules.tree.derived.get(key := ("prizes", alike))
    if found is None:
        (total, successes), is_exact = _work_out(rules, alike, poll, merges)
        weights: dict[tuple[int, int], int] = {}
        are_all_known = bool(successes)
        for weight, after in successes:
            node = rules.node(after)
            weights[node.ratio] = weights.get(node.ratio, 0) + weight
            are_all_known &= node.can_bank or not node.eligible
        listed = [(weight, *ratio) for ratio, weight in weights.items()]
        found = Prizes(Fraction(sum(weights.values()), total), total, listed, are_all_known, is_exact)
        keep(rules.tree.derived, key, found, 3 + len(listed))
    return found


def _chance_and_prize(rules: Rules, found: Prizes) -> tuple[float, int | None]:
    won = paid = 0
    least = rules.largest_payout
    for weight, ways, parts in found.weights:
        quote = rules.stake * ways // parts
        won, paid, least = won + weight, paid + weight * quote, min(least, quote)
    if not found.are_all_known:
        return won / found.total, None
    return won / found.total, least if rules.game.quotes_least else paid // won


def _work_out(rules: Rules, chosen: State, poll: Poll = None, merges: bool = False) -> tuple[Chances, bool]:
    try:
        return chances_from(rules, chosen, Budget(_MOST_STATES, poll), merges), True
    except TooLarge:
        source, drawn = words("sample", ""), Counter[State]()
        for _ in range(_SAMPLE):
            if poll:
                poll()
            drawn[sample(rules, chosen, None, source)] += 1
        return (_SAMPLE, [(count, end) for end, count in drawn.items() if not rules.is_lost(end)]), False


def _weigh(found: Prizes, stake: int) -> Prospect:
    paid = squared = top = 0
    for weight, ways, parts in found.weights:
        quote = stake * ways // parts
        paid, squared, top = paid + weight * quote, squared + weight * quote * quote, max(top, quote)
    return Prospect(paid / found.total, (squared * found.total - paid**2) / found.total**2, top)


def _too_large(rules: Rules) -> TooLarge:
    return TooLarge(f"a move of {rules.name} has more than {_MOST_STATES:,} states of chance")
