"""Playing solo rounds under the referee, for people, programs and bots alike."""

from collections.abc import Awaitable, Callable
from functools import partial

from sapper_bots.client.asynchronous import Client
from sapper_bots.client.chooser import Chooser, Moves
from sapper_bots.errors import ConnectionLost, RoundCut
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.referee.repeats import Repeated
from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules


def new_referee(client: Client, rules: Rules) -> Referee:
    """For the round that the client's commitment is to."""
    return Referee(rules, client.commitment, client.balance, client.seed_for(client.commitment))


async def step(client: Client, referee: Referee, request: Fields) -> Ruling | None:
    """Make one request of a round. Gives the ruling if the round has ended."""
    try:
        reply = await client.advance(request)
    except RoundCut as cut:
        return referee.judge_cut(request, cut, client.balance)
    except Refused as refusal:
        referee.hear_refusal(refusal)
        raise
    return referee.hear(request, reply)


async def play_round(
    client: Client,
    referee: Referee,
    chooser: Chooser,
    *,
    stepwise: bool = False,
    at_choice: Callable[[], Awaitable[None]] | None = None,
) -> Ruling:
    """A request that is refused for a while is sent again unchanged, so refusing gains nothing."""
    request = referee.opening(() if stepwise else chooser.opening_moves())
    while not (ruling := await client.patiently(partial(step, client, referee, request))):
        if at_choice:
            await at_choice()
        request = chooser.request_in(referee.state, len(referee.moves), client.balance)
    return ruling


async def repeat_rounds(client: Client, referee: Referee, moves: Moves, rounds: int) -> Repeated:
    """On links that the client held before the referee was made, with a balance that covers them all.

    There are fewer `rounds`, or none, only if the line dropped: the rest of the chain is lost with it.
    """
    request: Fields = referee.opening(moves) | {"op": "repeat", "rounds": rounds}
    try:
        reply = await client.ask_on_chain(request)
    except ConnectionLost:
        repeated = referee.judge_cut_repeat(request, await client.recall(request), client.balance)
        client.resumed += len(repeated.played) == rounds
        return repeated
    except Refused as refusal:
        referee.hear_refusal(refusal)
        raise
    return referee.hear_repeat(request, reply, is_chained=client.links > 0)


def most_staked(rules: Rules) -> int:
    """All that one round can take, in micros."""
    return rules.micros(rules.max_staked)


def insist_on(ruling: Ruling, referee: Referee) -> None:
    """For a program, which never dawdles: a round that was begun must be played to its end."""
    if ruling.fault and ruling.played and not ruling.went_back:
        reason = referee.shown.get("reason")
        raise referee.foul(
            f"a round was {ruling.fault} against the player's will, and the server says {reason!r}"
        )
