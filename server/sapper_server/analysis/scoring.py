"""From moves that were played to the sums that the RTP monitor keeps."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import msgspec

from sapper_engine.errors import GameError
from sapper_engine.rules.contract import Options
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round, take_up
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.score import Score, Steps, steps_of
from sapper_server.analysis.edge_evidence import edge_sums
from sapper_server.analysis.pool import Games
from sapper_server.monitoring.evidence import Sums
from sapper_server.store.books.ledger import Seeds

_LUCK = luck(random.SystemRandom())


class Replay(NamedTuple):
    """Steps whose chances may take long to work out, so that another process plays them again."""

    rules: Rules
    seeds: Seeds
    moves: tuple[int, ...]
    since: int


# A round stands for all its steps once it has ended.
Observed = Round | Steps | Replay
# A replay as it is sent to the pool, with its game's name, options and stake.
Packed = tuple[str, Options, int, Seeds, tuple[int, ...], int]


def observe(played: Round, seeds: Seeds, since: int) -> Observed:
    """What led to the state after `since` moves, which may be the round's opening chance, and all after."""
    # The shipped games without further stakes have few enough states to be scored on the loop.
    if played.rules.variant.source or played.rules.has_costs:
        return Replay(played.rules, seeds, tuple(played.moves), since)
    return steps_of(played, since) if since or played.is_open else played


class Scored(NamedTuple):
    """By game."""

    sums: dict[str, Sums]
    mistakes: dict[str, str]


def score(taken: Iterable[tuple[Steps, int]], doubtful: Collection[str]) -> Scored:
    """Steps, each with how often it was taken. Only `doubtful` games are watched for an edge."""
    scores, mistakes = defaultdict[str, Score](Score), {}
    edges = defaultdict[str, defaultdict[str, float]](lambda: defaultdict(float))
    for steps, times in taken:
        name = steps[0].name
        if name in mistakes:
            continue
        try:
            _follow(scores[name], steps, times)
            for key, growth in edge_sums(steps, times) if name in doubtful else ():
                edges[name][key] += growth
        except GameError as error:
            mistakes[name] = str(error)
    return Scored(
        {name: msgspec.structs.asdict(each) | edges[name] for name, each in scores.items()}, mistakes
    )


def split(observed: Mapping[Observed, int]) -> tuple[Counter[Steps], list[Replay]]:
    """The steps that can be scored at once, and those for the pool."""
    steps, replays = Counter[Steps](), list[Replay]()
    # Of the state in which a round ends, only the payout is scored.
    alike: dict[object, Steps] = {}
    for each, times in observed.items():
        if isinstance(each, Round):
            key = (each.rules, each.payout, *each.path[:-1], *each.moves)
            steps[alike.get(key) or alike.setdefault(key, steps_of(each, 0))] += times
        elif isinstance(each, Replay):
            replays.append(each)
        else:
            steps[each] += times
    return steps, _joined(replays)


def score_replays(games: Games, replays: list[Packed], doubtful: Collection[str]) -> Scored:
    taken, mistakes = Counter[Steps](), {}
    for name, options, stake, seeds, moves, since in replays:
        try:
            if name not in mistakes:
                taken[steps_of(take_up(games[name].rules(options, stake), *seeds, moves), since)] += 1
        except GameError as error:
            mistakes[name] = str(error)
    scored = score(taken.items(), doubtful)
    return Scored(scored.sums, scored.mistakes | mistakes)


def _joined(replays: list[Replay]) -> list[Replay]:
    """Moves that follow each other in a round share one replay."""
    joined: dict[tuple[Seeds, int], Replay] = {}
    for replay in replays:
        before = joined.pop((replay.seeds, replay.since - 1), None)
        joined[replay.seeds, len(replay.moves)] = replay._replace(since=before.since) if before else replay
    return list(joined.values())


def _follow(total: Score, steps: Steps, times: int) -> None:
    """A move that is too wide to work out needs fresh luck each time."""
    while times and not total.follow(steps, _LUCK):
        times -= 1
    if times > 1:
        total.follow(steps, _LUCK, times - 1)
