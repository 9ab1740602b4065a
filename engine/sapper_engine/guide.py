"""What helps a player choose: how the prize grows, and the likeliest way to a target."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from operator import truediv
from typing import NamedTuple

from sapper_engine.errors import Refused
from sapper_engine.exact import Number, layers, require_exact
from sapper_engine.game import AnyRules, Fields, Game, Options
from sapper_engine.optimal import route_policy, target_stop
from sapper_engine.policy import Policy, parse_policy
from sapper_engine.round import Round
from sapper_engine.view import View, moments

# The option that is searched for the best way to a target.
_RISK = "mines"


class Way(NamedTuple):
    chance: Fraction | float
    options: Options
    policy: Policy

    def describe(self, target: Fraction) -> Fields:
        return {
            "multiplier": float(target),
            "chance": float(self.chance),
            "options": self.options,
            "policy": self.policy.name,
        }


class _Route(NamedTuple):
    chance: Fraction
    moves: tuple[int, ...]
    state: Hashable


def guide(game: Game, options: Mapping[str, int], stake: int, target: Fraction | None) -> Fields:
    """The `guide` reply, for display. Its `target` is None where none is given or none can be reached."""
    rules = game.rules(options, stake)
    if game.estimate is not None:
        return {"progression": [], "target": None}
    kept = {name: value for name, value in options.items() if name != _RISK}
    way = best_way(game, kept, stake, target, truediv) if target else None
    return {
        "progression": progression(rules, parse_policy("first:end")),
        "target": way.describe(target) if way and target else None,
    }


def progression(rules: AnyRules, policy: Policy) -> list[Fields]:
    """What banking after each of a policy's reveals would give.

    A round that has ended earlier with a prize counts as paid at every later step. Where a step can lead
    to several quotes, the likeliest is shown.
    """
    rows = []
    before = 1.0
    ended_chance = ended_paid = 0.0
    for step, (reached, banked) in enumerate(layers(rules, policy, truediv)):
        compound = ended_chance + sum(reached.values())
        quotes: defaultdict[int, float] = defaultdict(float)
        for state, chance in reached.items():
            quotes[rules.quote(state)] += chance
        quote = max(quotes, key=quotes.__getitem__)
        if step:
            rows.append(
                {
                    "step": step,
                    "quote": quote,
                    "multiplier": quote / rules.stake,
                    "chance": min(1.0, compound / before),
                    "compound": compound,
                    "rtp": (ended_paid + _paid(rules, reached)) / rules.stake,
                }
            )
        before = compound
        ended_chance += sum(banked.values())
        ended_paid += _paid(rules, banked)
    return rows


def outlook(fresh: Round, moves: Iterable[int]) -> Fields:
    """What the maths expected of a round's moves, in stakes, for display.

    Each reveal adds the mean and the variance that it had when it was made, so the sums over many
    rounds hold however a player picks and stops.
    """
    rules = fresh.rules
    if estimate := rules.game.estimate:
        return {"mean": estimate.rtp, "variance": estimate.deviation**2, "chances": []}
    mean, variance, held = 1.0, 0.0, 1.0
    chances = []
    for move in moves:
        if move not in fresh.eligible:
            break
        expected, spread = moments(rules, fresh.state, move)
        mean += expected - held
        variance += spread
        chances.append(float(View(rules, fresh.state).chance(move)))
        fresh.reveal(move)
        held = fresh.worth() / rules.stake
    return {"mean": mean, "variance": variance, "chances": chances}


def best_way(
    game: Game, options: Options, stake: int, target: Fraction, ratio: Callable[[int, int], Number]
) -> Way | None:
    """The likeliest way to be paid `target` × the stake, over every mine count unless one is given."""
    ways = [_way(rules, target, ratio) for rules in _variants(game, options, stake)]
    return max(filter(None, ways), key=lambda way: way.chance, default=None)


def _variants(game: Game, options: Options, stake: int) -> Iterator[AnyRules]:
    if _RISK in options or _RISK not in game.options:
        yield game.rules(options, stake)
        return
    for count in game.options[_RISK].values:
        # A small board has no room for the higher counts.
        with suppress(Refused):
            yield game.rules({**options, _RISK: count}, stake)


def _way(rules: AnyRules, target: Fraction, ratio: Callable[[int, int], Number]) -> Way | None:
    """A short cut to `optimal.best_chance`, which would take seconds over all mine counts."""
    require_exact(rules)
    needed = -(-target.numerator * rules.stake // target.denominator)
    if needed > rules.largest_payout():
        return None
    if rules.cells:
        for route in _routes(rules.game, tuple(rules.options.items())):
            if rules.quote(route.state) >= needed:
                return Way(route.chance, rules.options, route_policy(route.moves))
        return None
    # With one move to make, nothing beats making it until the target is reached.
    policy = parse_policy(target_stop(target))
    ends = [end for _, banked in layers(rules, policy, ratio) for end in banked.items()]
    chance = sum(chance for state, chance in ends if rules.quote(state) >= needed)
    return Way(chance, rules.options, policy) if chance else None


@lru_cache(maxsize=256)
def _routes(game: Game, options: tuple[tuple[str, int], ...]) -> list[_Route]:
    """A shortest route to each prize of a board, likeliest first.

    The chance that a set of cells is safe depends neither on their order nor on the stake.
    """
    rules = game.rules(dict(options), game.max_stake)
    queue: list[tuple[Hashable, tuple[int, ...], int, int]] = [(rules.first, (), 1, 1)]
    seen = set()
    routes: dict[tuple[int, Fraction], _Route] = {}
    for state, moves, ways, out_of in queue:
        if rules.can_bank(state):
            chance = Fraction(ways, out_of)
            routes.setdefault((rules.quote(state), chance), _Route(chance, moves, state))
        for move in rules.eligible(state):
            total, ((safe, after),) = rules.chances(state, move)
            if (key := rules.canonical(after)) not in seen:
                seen.add(key)
                queue.append((after, (*moves, move), ways * safe, out_of * total))
    return sorted(routes.values(), key=lambda route: -route.chance)


def _paid(rules: AnyRules, chances: Mapping[Hashable, float]) -> float:
    return sum(chance * rules.quote(state) for state, chance in chances.items())
