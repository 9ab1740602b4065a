"""What can be held against a solo reply from the messages alone. Each check raises `Foul`.

They need no whole recording and know no earlier balance, so they serve live play and saved receipts alike.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from sapper_bots.referee.foul import Foul, difference
from sapper_bots.replies import as_sent
from sapper_engine.errors import Refused, quoted
from sapper_engine.protocol import comparing, replay, shapes
from sapper_engine.protocol.following import moves_in
from sapper_engine.protocol.released import move_of
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.round import Round, Status, take_up
from sapper_engine.rules.rules import Rules

# A request, or None for an event or a round that was found on a new connection; and the message.
Exchange = tuple[Fields | None, Fields]


def read_round(shown: object) -> shapes.Round:
    with _objecting(shown, "the reply has no round that can be read: "):
        return msgspec.convert(shown, shapes.Round)


def claimed_moves(rules: Rules, shown: shapes.Round) -> list[int]:
    with _objecting(shown):
        return moves_in(rules, shown)


def requested_move(rules: Rules, request: Fields) -> int:
    """That of a `move` or a `reveal`."""
    return rules.number_of(request["move"]) if "move" in request else move_of(rules, request.get("cell"))


def check_bank(shown: shapes.Round) -> None:
    if shown.status in ("open", "forfeited", "lost"):
        raise _foul(f"the server answered `bank` with a round that is {shown.status}", shown)


def check_terms(rules: Rules, request: Fields, shown: Fields) -> None:
    """The game, the stake and the options of a `start` or a `repeat` are as it asked."""
    options = rules.variant.usual.options | request.get("options", {})
    asked = {"game": request["game"], "stake": request["stake"], "options": options}
    if found := difference(asked, shown):
        raise _foul(f"after `{request['op']}`, {found}", shown)


def check_answer(rules: Rules, request: Fields | None, shown: Fields | shapes.Round) -> None:
    """A round fits the request that it answers, as far as can be told without its seed."""
    shown = read_round(shown)
    op = request and request["op"]
    if op == "bank":
        check_bank(shown)
    elif request and op in ("start", "repeat"):
        check_terms(rules, request, {"game": shown.game, "stake": shown.stake, "options": shown.options})
        if shown.proof and shown.proof.client_seed != request.get("client_seed", ""):
            raise _foul("the round was not drawn with the client's seed", shown)
        if shown.proof and op == "start" and request.get("commitment") not in (None, shown.proof.commitment):
            raise _foul("the server seed is not the one that was committed to", shown)
    if not request or op not in ("start", "repeat", "move", "reveal") or shown.status == "voided":
        return
    made = claimed_moves(rules, shown)
    with _objecting(shown, f"the server accepted `{op}`, though "):
        if op in ("move", "reveal"):
            made, asked = made[-1:], [requested_move(rules, request)]
        else:
            asked = rules.read_moves(tuple(request.get("moves", ())))[0][: len(made)]
    if made != asked:
        raise _foul(f"`{op}` asked for the moves {asked}, but the server made {made}", shown)


def check_ending(rules: Rules, ending: Fields | shapes.Round) -> Round:
    """An ended round follows from its own proof, under these rules."""
    shown, variant = read_round(ending), rules.variant
    ours = {"game": rules.name, "options": rules.options, "stake": rules.stake}
    ours |= {"settings": variant.settings, "source": variant.source}
    if found := difference(ours, {name: getattr(shown, name) for name in ours}):
        raise _foul(found, shown)
    with _objecting(shown):
        return replay.check_round(shown, lambda *_: variant)


def check_exchanges(rules: Rules, exchanges: Iterable[Exchange], ending: Fields) -> Round:
    """Hold the replies of one round against its ending, which has its proof. Any may be missing."""
    end = read_round(ending)
    played = check_ending(rules, end)
    for request, reply in exchanges:
        shown = read_round(reply.get("round"))
        check_answer(rules, request, shown)
        if end.proof is None or (request and shown.status == "voided"):
            continue
        op = request["op"] if request else None
        with _objecting(shown, f"the server accepted `{op}`, though "):
            due = _due(rules, end.proof, request, shown, reply.get("balance")) or played
        ours = show_round(due, end.id, None if due.is_open else end.proof, scenes=bool(shown.scene))
        # How a round came to its state is told only in the reply to the request that brought it there.
        ours = replace(ours, reason=shown.reason, lead_up=shown.lead_up) if request is None else ours
        if found := comparing.difference(ours, shown):
            raise _foul(f"after `{op}`, {found}" if op else found, shown)
        if due.moves != played.moves[: len(due.moves)] and played.status is not Status.VOIDED:
            raise _foul(f"the round ends with the moves {played.moves}, but had shown {due.moves}", end)
    return played


def _due(
    rules: Rules, proof: shapes.Proof, request: Fields | None, shown: shapes.Round, balance: object
) -> Round | None:
    """The round that the true draw gives after a request. None stands for its ending."""
    op = request["op"] if request else None
    if request and op in ("start", "repeat"):
        due = take_up(rules, proof.server_seed, proof.client_seed, ())
        taken = (shown.staked or rules.stake) - rules.stake - (shown.payout or 0)
        spare = balance + taken if type(balance) is int else None
        due.play_on(*rules.read_moves(tuple(request.get("moves", ()))), spare)
        return due
    if op not in ("move", "reveal", "bank") and shown.status != "open":
        return None
    status = Status.BANKED if op == "bank" else Status.OPEN
    return take_up(rules, proof.server_seed, proof.client_seed, claimed_moves(rules, shown), status)


@contextmanager
def _objecting(shown: object, preamble: str = "") -> Iterator[None]:
    """What the engine refuses to believe is a foul."""
    try:
        yield
    except (replay.Mismatch, Refused, msgspec.ValidationError) as error:
        raise _foul(f"{preamble}{error}", shown) from None
    except replay.NotYet:
        raise _foul(f"the round is {quoted(read_round(shown).status)} without a proof", shown) from None


def _foul(reason: str, shown: object) -> Foul:
    return Foul(reason, {"round": as_sent(shown) if isinstance(shown, shapes.Round) else shown})
