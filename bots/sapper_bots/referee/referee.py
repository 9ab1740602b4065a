"""The referee believes nothing: once a round's seed is out, it plays the round again and compares."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from sapper_bots.referee.foul import Foul, difference
from sapper_bots.referee.table import SeatNotes
from sapper_bots.replies import accepted
from sapper_engine.errors import Refused, quoted
from sapper_engine.protocol.shapes import Table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.replay import Mismatch, NotYet, check_round
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import MAX_MOVES, NOWHERE, Rules
from sapper_engine.rules.view import after_success

# Refusals of a new round that say nothing against the server.
_DECLINED = {
    "bad_stake",
    "bad_option",
    "unknown_game",
    "game_error",
    "store_full",
    "rate_limited",
    "too_large",
}
# What these pay doesn't depend on the draw.
_NEED_NO_PROOF = (*REFUNDED, Status.FORFEITED)
_OPEN, _BANKED = Status.OPEN, Status.BANKED


class Ruling(NamedTuple):
    """What became of a round in which the server broke no rule."""

    # As the seeds give it. None if it never began.
    played: Round | None
    # Why it is not the round that the player meant: its status, `unstarted`, `skipped` or `redrawn`.
    fault: str | None = None


def fresh_seed() -> str:
    return os.urandom(16).hex()


class Referee:
    """Of one round. It is made with the commitment in hand, and only then chooses the client seed.

    Alone, `hear` each frame's replies, and `judge` the ended round. At a table, `watch` each change.
    A round at a table, or one that was cut off, is judged from the history by `judge_record`.
    """

    def __init__(self, rules: Rules, commitment: str, balance: int, seat: SeatNotes | None = None) -> None:
        self.rules, self.commitment, self.seat = rules, commitment, seat
        self.client_seed = fresh_seed()
        # The balance before the stake.
        self.balance = balance
        # The requests that are still to be answered; and each that was accepted, with its reply.
        self.pending: list[Fields] = []
        self.exchanges: list[tuple[Fields, Fields]] = []
        # The round as the server last showed it.
        self.shown: Fields = {}
        self.ended = self.skipped = False
        # How far the open round has been followed. Its end shows whether chance really led there.
        self.state = rules.start
        self.moves: list[int] = []
        self._followed = 0

    @property
    def is_proved(self) -> bool:
        """Not without a proof, nor at a table that kept its client seed back until after the first pick."""
        return "proof" in self.shown and not (self.seat and self.seat.board.client_seed is None)

    def opening(self, moves: tuple[int | str, ...] = ()) -> Fields:
        """The request that stakes on the round. Any `moves` must see it to its end."""
        rules = self.rules
        request: Fields = {"op": "enter", "stake": rules.stake, "client_seed": self.client_seed}
        if not self.seat:
            request.update(op="start", game=rules.name, options=rules.options)
        if self.commitment:
            request["commitment"] = self.commitment
        if moves:
            request["moves"] = moves
        return request

    def foul(self, reason: str) -> Foul:
        evidence = {
            "round": self.shown or None,
            **{"commitment": self.commitment, "client_seed": self.client_seed, "balance": self.balance},
            "exchanges": [{"request": request, "reply": reply} for request, reply in self.exchanges],
        }
        if seat := self.seat:
            board = {"client_seed": seat.board.client_seed, "digests": seat.board.digests}
            evidence |= {"picks": seat.board.picks, "banks": seat.banks, "board": board}
        return Foul(reason, evidence)

    # While the round is open

    def hear(self, replies: list[Fields]) -> None:
        """Take the replies to the first pending requests. An honest refusal is raised, and stays pending."""
        refusal, answered = None, 0
        for request, reply in zip(self.pending, replies, strict=False):
            if reply.get("ok") is True:
                self.exchanges.append((request, reply))
                if type(shown := reply.get("round")) is not dict:
                    raise self.foul(f"the reply to `{request['op']}` has no round")
                self.shown, self.ended, answered = shown, shown.get("status") != "open", answered + 1
                if refusal is not None:
                    self._skip(refusal)
            elif refusal is None and not self.ended:
                refusal = reply
        self.pending = self.pending[answered:]
        if refusal is not None and not self.ended:
            self._raise(refusal)

    def follow(self) -> None:
        """Bring `state` and `moves` up to the last reply."""
        rules = self.rules
        for request, reply in self.exchanges[self._followed :]:
            before = self.exchanges[self._followed - 1][1]["round"] if self._followed else {}
            moves, status = self._steps(request)
            move = moves[0] if moves else None
            if status is _BANKED or "moves" in request or move not in (None, *rules.eligible(self.state)):
                raise self.foul("the round is still open, but the rules have ended it")
            if (state := rules.follow(self.state, move, reply["round"], before)) is NOWHERE:
                raise self.foul("the round is in a state that the rules can't reach")
            self.state, self._followed = state, self._followed + 1
            self.moves += moves
        if not rules.eligible(self.state) or len(self.moves) >= MAX_MOVES:
            raise self.foul("the round is still open, but the rules have ended it")

    def watch(self, table: Table) -> bool:
        """Check a table as it is shown during this round, and say whether the seat is playing its board."""
        assert self.seat
        if self.seat.board.client_seed is None:
            self._object(self.seat.witness(table, commit(self.client_seed)))
        ours = next((seat for seat in table.seats if seat.id == self.seat.player), None)
        if ours is None or ours.status != "open" or table.phase == "staking":
            return False
        rules, known = self.rules, len(self.moves)
        if list(table.revealed[:known]) != self.moves:
            raise self.foul(f"the table's reveals changed from {self.moves} to {list(table.revealed)}")
        for cell in table.revealed[known:]:
            if cell not in rules.eligible(self.state):
                raise self.foul(f"the table revealed cell {cell}, which {rules.why_not(self.state, cell)}")
            self.state = after_success(rules, self.state, cell)
            self.moves.append(cell)
        if not (eligible := rules.eligible(self.state)):
            raise self.foul("the round is still open, but the rules have ended it")
        derived = {"quote": rules.quote(self.state), "eligible": eligible}
        self._compare("at the table", derived, {"quote": ours.quote, "eligible": table.eligible})
        return True

    # Once it has ended

    def judge(self, *, is_chained: bool = False) -> Ruling:
        """Check every reply of a solo round that was played to its end, and that a chain goes on."""
        played = self._check_replies()
        following = self.exchanges[-1][1].get("commitment")
        if type(following) is not str or following == self.commitment:
            raise self.foul("the round's end brought no new commitment")
        if is_chained and following != self.shown["proof"]["server_seed"]:
            raise self.foul("the server has left the chain that it committed to")
        return Ruling(played, "skipped" if self.skipped else None)

    def awaits_proof(self, history: list[Fields]) -> bool:
        """A board's seed is secret for as long as others play on."""
        record = self._find(history)
        return record is not None and "proof" not in record and record.get("status") not in _NEED_NO_PROOF

    def judge_record(self, history: list[Fields], balance: int) -> Ruling:
        """Check the round in the wallet's history, newest first, against all that was seen and sent."""
        if (record := self._find(history)) is None:
            if self.exchanges:
                raise self.foul("a round that the server began is not in its history")
            self._check_balance(balance, self.rules.stake)
            return Ruling(None, "unstarted")
        told, self.shown = self.shown, record
        if "proof" not in record and record.get("status") in _NEED_NO_PROOF:
            played = Round(self.rules, words("", ""))
            played.replay((), Status(record["status"]))
        else:
            played = self._check_seat(self.seat, told) if self.seat else self._check_cut()
        self._check_balance(balance, played.payout)
        return Ruling(played, self._fault(played))

    def _find(self, history: list[Fields]) -> Fields | None:
        for newest in history[:1]:
            if self.seat:
                return newest if newest.get("id") != self.seat.previous else None
            if type(proof := newest.get("proof")) is dict and proof.get("commitment") == self.commitment:
                return newest
        return None

    def _check_replies(self) -> Round:
        """Make the accepted requests on the true draw, and hold each reply against the result."""
        played, round_id = (
            Round(self.rules, words(self._server_seed(), self.client_seed)),
            self.shown.get("id"),
        )
        for request, reply in self.exchanges:
            if (op := request["op"]) == "start":
                played.play_on(*self.rules.read_moves(request.get("moves", ())))
            else:
                if not played.is_open:
                    raise self.foul(f"the server accepted `{op}` after the round's end")
                try:
                    played.replay(*self._steps(request))
                except Refused as refusal:
                    raise self.foul(f"the server accepted `{op}`, though {refusal}") from None
            derived = played.describe()
            derived["id"] = round_id
            if found := difference(derived, reply["round"]):
                raise self.foul(f"after `{op}`, {found}")
            self._check_balance(reply.get("balance"), played.payout)
        return played

    def _check_cut(self) -> Round:
        answered, played = self._check_replies().moves, self._check_record()
        sent = answered + self._moves_of(self.pending)
        # A voided round's moves died with its server. Any other has those that were answered, at least.
        least = 0 if played.status is Status.VOIDED else len(answered)
        if len(played.moves) < least or played.moves != sent[: len(played.moves)]:
            raise self.foul(f"the history has the moves {played.moves}, but the player's were {sent}")
        return played

    def _check_seat(self, seat: SeatNotes, told: Fields) -> Round:
        played = self._check_record()
        self._compare("the history has changed the round", told, self.shown)
        self._server_seed()
        if played.moves:
            self._object(seat.check_seed(self.shown["proof"]["client_seed"], commit(self.client_seed)))
        if played.status is not Status.VOIDED:
            if played.moves[: len(self.moves)] != self.moves:
                raise self.foul(
                    f"the history has the moves {played.moves}, but the table showed {self.moves}"
                )
            self._object(seat.check_picks(played.moves))
        return played

    def _check_record(self) -> Round:
        """As `sapper verify` does, and that it was played under our rules."""
        rules, variant = self.rules, self.rules.variant
        terms = {"game": rules.name, "options": rules.options, "stake": rules.stake}
        self._compare("in the history", {**terms, "settings": variant.settings}, self.shown)
        try:
            return check_round(self.shown, lambda *_: variant)
        except Mismatch as mismatch:
            raise self.foul(f"in the history, {mismatch}") from None
        except NotYet:
            raise self.foul("in the history, the round has no proof") from None

    def _server_seed(self) -> str:
        """From a round of our own game's file, whose proof keeps the commitment and a solo client seed."""
        proof = self.shown.get("proof")
        if type(proof) is not dict or type(seed := proof.get("server_seed")) is not str:
            raise self.foul("the round ended without a proof")
        if commit(seed) != self.commitment or proof.get("commitment") != self.commitment:
            raise self.foul("the server seed is not the one that was committed to")
        if proof.get("nonce") != 0 or not (self.seat or proof.get("client_seed") == self.client_seed):
            raise self.foul("the round was not drawn with the client's seed")
        if (source := self.shown.get("source")) != (ours := self.rules.variant.source):
            raise self.foul(f"the game's `source` should be {quoted(ours)}, not {quoted(source)}")
        return seed

    def _fault(self, played: Round) -> str | None:
        """None if the round ended by the player's own choice or by the rules, on the draw that was due."""
        made, seat = len(played.moves), self.seat
        if seat:
            stayed = made > 0 and all(seat.banks.get(before) is False for before in range(1, made))
            banked = seat.banks.get(made, False)
        else:
            sent = [*(request for request, _ in self.exchanges), *self.pending]
            stayed, banked = True, self._steps(sent[-1])[1] is _BANKED and len(self._moves_of(sent)) == made
        # A server that shuts down banks for the player, sooner than they would have.
        is_over = not self.rules.eligible(played.state) or (banked and played.status is Status.BANKED)
        if not (stayed and is_over):
            return played.status.value
        if seat and seat.board.digests not in (None, self.shown["proof"]["client_seed"].split("|")):
            return "redrawn"
        return "skipped" if self.skipped else None

    def _skip(self, refusal: Fields) -> None:
        """A rate limit can lift in mid-frame, and so skip a move. The round is then not the policy's."""
        code = error.get("code") if isinstance(error := refusal.get("error"), dict) else None
        if code != "rate_limited" or self.exchanges[0][0]["op"] != "start":
            raise self.foul("the server skipped one of the bot's moves and made the next")
        self.skipped, self.pending = True, []

    def _raise(self, reply: Fields) -> None:
        try:
            accepted(reply)
        except Refused as refusal:
            declined = not self.exchanges and (refusal.code in _DECLINED or self.balance < self.rules.stake)
            if declined or refusal.code == "rate_limited":
                raise
            raise self.foul(f"a legal request was refused: {refusal}") from None

    def _steps(self, request: Fields) -> tuple[list[int], Status]:
        """The moves that a solo request makes, and the status that it asks for after them."""
        if request["op"] == "reveal":
            return [self.rules.move_of(request.get("cell"))], _OPEN
        moves, then_bank = self.rules.read_moves(request.get("moves", ()))
        return moves, _BANKED if then_bank or request["op"] == "bank" else _OPEN

    def _moves_of(self, requests: list[Fields]) -> list[int]:
        return [move for request in requests for move in self._steps(request)[0]]

    def _check_balance(self, told: object, payout: int) -> None:
        if told != (counted := self.balance - self.rules.stake + payout):
            raise self.foul(f"the balance should be {counted} micros, but the server has {quoted(told)}")

    def _compare(self, where: str, derived: Fields, shown: Fields) -> None:
        if found := difference(derived, shown):
            raise self.foul(f"{where}, {found}")

    def _object(self, reasons: Iterable[str]) -> None:
        for reason in reasons:
            raise self.foul(reason)
