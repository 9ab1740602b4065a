"""Reading a round as the protocol shows it, and checking an ended one against its own proof."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from sapper_engine.errors import GameError, Refused, SapperError, quoted
from sapper_engine.protocol import shapes
from sapper_engine.protocol.comparing import PLAYED, difference
from sapper_engine.protocol.following import Mismatch, followed, moves_in
from sapper_engine.protocol.released import disclosed
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import Rules, Terms

__all__ = ["Mismatch", "NotYet", "Recorded", "check_round", "paste_slip"]

# Gives the game that has this name, these settings and this source.
Recorded = Callable[[str, Mapping[str, Any], str | None], Terms]

# A replay starts from these, so it can't find them wrong. Only the player's own request can.
_GIVEN = ("id", "game", "options", "stake", "status", "settings", "source", "proof", "moves")
_MONEY = ("payout", "staked")
_COURSE = [name for name in PLAYED if name not in (*_GIVEN, *_MONEY)]


class NotYet(SapperError):
    """A round that has no proof so far: it is open, or others are still playing its board."""


def check_round(record: Mapping[str, Any] | shapes.Round, recorded: Recorded) -> Round:
    """Play a round again from its proof. Raises `Mismatch`, or `NotYet` where there is no proof to check."""
    claim, rules = _read(record, recorded)
    if claim.is_open:
        if claim.proof or claim.payout is not None:
            raise Mismatch("payout", "an open round has neither a payout nor a proof")
        raise NotYet("it is still open, and its proof comes when it ends")
    try:
        return _check_proved(rules, claim, claim.proof) if claim.proof else _check_unproved(rules, claim)
    except GameError as error:
        raise Mismatch("record", str(error)) from None


def paste_slip(seed: str) -> str | None:
    """How a hex seed or digest seems to have been changed on its way through a clipboard."""
    bare = seed.strip()
    slips = ["has spaces around it"] if bare != seed else []
    if len(bare) == 64 and bare != bare.lower() and set(bare.lower()) <= set("0123456789abcdef"):
        slips.append("is in capitals")
    return " and ".join(slips) or None


def _read(record: Mapping[str, Any] | shapes.Round, recorded: Recorded) -> tuple[shapes.Round, Rules]:
    try:
        claim = record if isinstance(record, shapes.Round) else _typed(record)
        if claim.proof:
            (claim.proof.server_seed + claim.proof.client_seed).encode()
        terms = recorded(claim.game, claim.settings or {}, claim.source)
        return claim, terms.rules(claim.options, claim.stake)
    except (msgspec.MsgspecError, SapperError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Mismatch("record", str(error)[:300]) from None


def _typed(record: Mapping[str, Any]) -> shapes.Round:
    """Tools write an absent field back as null, and 12 as 12.0."""
    fields = {name: record[name] for name in PLAYED if record.get(name) is not None}
    if isinstance(proof := fields.get("proof"), Mapping):
        fields["proof"] = {"nonce": 0, **proof}
    return msgspec.convert({"options": {}, **fields, "id": ""}, shapes.Round, strict=False)


def _check_proved(rules: Rules, claim: shapes.Round, proof: shapes.Proof) -> Round:
    if proof.nonce:
        raise Mismatch("proof", f"its nonce is {proof.nonce}, not 0: a server that picks it picks the draw")
    _check_commitment(proof)
    try:
        played = Round(rules, words(proof.server_seed, proof.client_seed))
        # A wrong board explains wrong moves, so it is named first.
        if dealt := disclosed(played):
            _compare("draw", msgspec.structs.replace(claim, **dealt), claim, list(dealt))
        _check_moves(played, moves_in(rules, claim), Status(claim.status))
        _check_fields(played, claim)
    except Mismatch as mismatch:
        if proof.client_seed == proof.client_seed.strip() or mismatch.part == "payout":
            raise
        hint = "the client seed has spaces around it, which is the likely cause"
        raise Mismatch(mismatch.part, f"{mismatch.detail}; {hint}") from None
    return played


def _check_unproved(rules: Rules, claim: shapes.Round) -> Round:
    """Only a table's round can lack its proof. All but its luck is checked."""
    missing = Mismatch("proof", "it has no `proof`, and is no table round that could be waiting for one")
    status = Status(claim.status)
    if claim.mines or claim.stages or status is Status.LOST or rules.variant.unshareable:
        raise missing
    if status in REFUNDED and not (claim.draws or moves_in(rules, claim)):
        # Its board never began, or showed nothing, so there is nothing to prove.
        played = Round(rules, None)
        played.cut_short(status)
        _check_fields(played, claim)
        return played
    if not rules.names:
        raise missing
    played = followed(rules, claim)
    # The last move or draw ends the round for all, and then the proof is there.
    if not played.eligible or (status is Status.BANKED and not played.node.can_bank):
        raise missing
    if status is Status.WITHDRAWN and played.has_shown_draw:
        raise missing
    played.replay((), status)
    _check_fields(played, claim)
    raise NotYet("it has no proof yet: at a table, that comes once the last player is out")


def _check_commitment(proof: shapes.Proof) -> None:
    digest = commit(proof.server_seed)
    if digest == proof.commitment:
        return
    detail = f"the server seed hashes to {digest}, not to {quoted(proof.commitment)}"
    for name, text in (("server seed", proof.server_seed), ("commitment", proof.commitment)):
        if slip := paste_slip(text):
            detail += f"; the {name} {slip}, which is the likely cause"
    raise Mismatch("commitment", detail)


def _check_moves(played: Round, moves: list[int], status: Status) -> None:
    try:
        played.replay(moves, status)
    except Refused as refusal:
        early = played.moves == moves and "the round is banked before banking was allowed"
        raise Mismatch("moves", early or refusal.message) from None

    def step(number: int) -> str:
        return f"step {number} ({played.rules.name_of(moves[number - 1])})"

    made, lost = len(played.moves), played.status is Status.LOST
    if made and lost and (made < len(moves) or status is not Status.LOST):
        raise Mismatch("moves", f"{step(made)} loses on these seeds, but the record has it succeed")
    if made < len(moves):
        raise Mismatch("moves", f"the round had ended before {step(made + 1)}")
    if made and not lost and status is Status.LOST:
        raise Mismatch("moves", f"{step(made)} succeeds on these seeds, but the record has it lose")
    if played.status is not status:
        raise Mismatch("moves", f"the round ends as {played.status}, but the record has {status}")
    if status is Status.WITHDRAWN and played.has_shown_draw:
        raise Mismatch("moves", "a round can be withdrawn only before it has shown a draw")


def _check_fields(played: Round, claim: shapes.Round) -> None:
    ours = show_round(played, claim.id, claim.proof)
    # Where nothing was drawn after the start, what else differs follows from the moves.
    _compare("draw" if played.draws else "moves", ours, claim, _COURSE)
    if claim.payout != played.payout:
        raise Mismatch("payout", f"the rules pay {played.payout} micros, but the record has {claim.payout}")
    if claim.staked not in (None, played.staked):
        raise Mismatch("payout", f"the moves take {played.staked} micros, but the record has {claim.staked}")


def _compare(part: str, ours: shapes.Round, claim: shapes.Round, fields: list[str]) -> None:
    """A field that a record leaves out claims nothing, so records outlive the addition of new fields."""
    claimed = [name for name in fields if _is_claimed(getattr(claim, name))]
    if found := difference(ours, claim, claimed):
        raise Mismatch(part, found)


def _is_claimed(value: object) -> bool:
    # A saved round may have `can_bank: false` although it has ended.
    return not (value is None or value is False or value is shapes.ABSENT)
