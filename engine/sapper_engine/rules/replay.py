"""Checking an ended round, as the protocol shows it, against its own proof."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Annotated, Any

import msgspec

from sapper_engine.errors import GameError, Refused, SapperError, quoted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import MAX_MOVES, Rules, Terms
from sapper_engine.rules.view import after_success

# Gives the game that has this name, these settings and this source.
Recorded = Callable[[str, Mapping[str, Any], str | None], Terms]


class Mismatch(SapperError):
    """A round is not what its proof gives.

    `part` is the first thing that differs: `commitment`, `draw`, `moves` or `payout`; or `proof`, where
    that is missing; or `record`, for one that describes no possible round.
    """

    def __init__(self, part: str, detail: str) -> None:
        super().__init__(part, detail)
        self.part = part
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.part}: {self.detail}"


class NotYet(SapperError):
    """A round that has no proof so far: it is open, or others are still playing its board."""


class _Proof(msgspec.Struct):
    server_seed: str
    client_seed: str
    commitment: str
    nonce: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0


class _Record(msgspec.Struct):
    game: str
    stake: int
    status: Status
    options: dict[str, int] = {}
    settings: dict[str, Any] = {}
    source: str | None = None
    payout: int | None = None
    proof: _Proof | None = None


def check_round(record: Mapping[str, Any], recorded: Recorded) -> Round:
    """Play a round again from its proof. Raises `Mismatch`, or `NotYet` where there is no proof to check."""
    record = {name: value for name, value in record.items() if value is not None}
    claim, rules = _read(record, recorded)
    proof = claim.proof
    if claim.status is Status.OPEN:
        if proof or claim.payout is not None:
            raise Mismatch("payout", "an open round has neither a payout nor a proof")
        raise NotYet("it is still open, and its proof comes when it ends")
    if proof is None:
        _check_unproved(rules, claim, record)
        raise NotYet("it has no proof yet: at a table, that comes once the last player is out")
    if proof.nonce:
        raise Mismatch("proof", f"its nonce is {proof.nonce}, not 0: a server that picks it picks the draw")
    _check_commitment(proof)
    try:
        played = _replay(rules, claim, proof, record)
    except GameError as error:
        raise Mismatch("record", str(error)) from None
    except Mismatch as mismatch:
        if proof.client_seed == proof.client_seed.strip():
            raise
        hint = "the client seed has spaces around it, which is the likely cause"
        raise Mismatch(mismatch.part, f"{mismatch.detail}; {hint}") from None
    _check_payout(claim, played.payout)
    return played


def paste_slip(seed: str) -> str | None:
    """How a hex seed or digest seems to have been changed on its way through a clipboard."""
    bare = seed.strip()
    slips = ["has spaces around it"] if bare != seed else []
    if len(bare) == 64 and bare != bare.lower() and set(bare.lower()) <= set("0123456789abcdef"):
        slips.append("is in capitals")
    return " and ".join(slips) or None


def _read(record: Mapping[str, Any], recorded: Recorded) -> tuple[_Record, Rules]:
    try:
        claim = msgspec.convert(record, _Record)
        if claim.proof:
            (claim.proof.server_seed + claim.proof.client_seed).encode()
        return claim, recorded(claim.game, claim.settings, claim.source).rules(claim.options, claim.stake)
    except (msgspec.MsgspecError, SapperError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Mismatch("record", str(error)[:300]) from None


def _check_payout(claim: _Record, payout: int) -> None:
    if claim.payout != payout:
        raise Mismatch("payout", f"the rules pay {payout} micros, but the record has {claim.payout}")


def _check_unproved(rules: Rules, claim: _Record, record: Mapping[str, Any]) -> None:
    """Only a seat that has left a board on which others play on has no proof. All but its luck is checked."""
    missing = Mismatch("proof", "it has no `proof`, and is no table round that could be waiting for one")
    if not rules.shareable or record.get("mines") or claim.status is Status.LOST:
        raise missing
    state, moves = rules.start, _moves_in(rules, record)
    for move in moves:
        if move not in rules.eligible(state):
            raise Mismatch("moves", f"{rules.name_of(move)} {rules.why_not(state, move)}")
        state = after_success(rules, state, move)
    banked = claim.status is Status.BANKED
    _check_payout(claim, rules.quote(state) if banked else rules.stake * (claim.status in REFUNDED))
    _compare("moves", rules.show(state), record)
    # At a table, leaving before the first reveal is withdrawing, and the last reveal ends it for all.
    if not rules.eligible(state) or claim.status is (Status.WITHDRAWN if moves else Status.BANKED):
        raise missing


def _check_commitment(proof: _Proof) -> None:
    digest = commit(proof.server_seed)
    if digest == proof.commitment:
        return
    detail = f"the server seed hashes to {digest}, not to {quoted(proof.commitment)}"
    for name, text in (("server seed", proof.server_seed), ("commitment", proof.commitment)):
        if slip := paste_slip(text):
            detail += f"; the {name} {slip}, which is the likely cause"
    raise Mismatch("commitment", detail)


def _replay(rules: Rules, claim: _Record, proof: _Proof, record: Mapping[str, Any]) -> Round:
    played = Round(rules, words(proof.server_seed, proof.client_seed, proof.nonce))
    _compare("draw", played.disclosed(), record)
    _check_moves(played, _moves_in(rules, record), claim.status)
    # Where nothing was drawn after the start, what else differs follows from the moves.
    derived = rules.describe(played.state, played.moves, played.draws, ())
    _compare("draw" if played.draws else "moves", derived, record)
    return played


def _moves_in(rules: Rules, record: Mapping[str, Any]) -> list[int]:
    try:
        return list(islice(rules.moves_in(record), MAX_MOVES + 1))
    except msgspec.ValidationError as error:
        raise Mismatch("record", str(error)[:300]) from None
    except ValueError as error:
        raise Mismatch("moves", str(error)) from None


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
    if made and status is Status.WITHDRAWN:
        raise Mismatch("moves", "a round can be withdrawn only before the first reveal")
    if played.status is not status:
        raise Mismatch("moves", f"the round ends as {played.status}, but the record has {status}")


def _compare(part: str, derived: Fields, record: Mapping[str, Any]) -> None:
    """A field that a record leaves out claims nothing, so records outlive the addition of new fields."""
    for name, value in derived.items():
        if name in record and record[name] != value:
            # On the wire, a tuple is a list.
            found = _difference(name, msgspec.json.decode(msgspec.json.encode(value)), record[name])
            if found:
                raise Mismatch(part, found)


def _difference(path: str, ours: Any, theirs: Any) -> str | None:
    """Where a nested value first differs."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        pairs = [(f"{path}.{key}", ours[key], theirs[key]) for key in ours if key in theirs]
    elif isinstance(ours, list) and isinstance(theirs, list) and len(repr(ours)) > 48:
        if len(ours) != len(theirs):
            return f"the seeds give {len(ours)} {path}, but the record has {len(theirs)}"
        pairs = [(f"{path}[{index}]", item, theirs[index]) for index, item in enumerate(ours)]
    elif ours == theirs:
        return None
    else:
        return f"the seeds give {path} {quoted(ours)}, but the record has {quoted(theirs)}"
    return next(filter(None, (_difference(*pair) for pair in pairs)), None)
