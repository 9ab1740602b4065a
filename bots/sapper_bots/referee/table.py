"""The referee of a seat at a table, where others add their seeds and make moves too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sapper_bots.referee import checks
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.replies import typed
from sapper_engine.protocol import shapes
from sapper_engine.protocol.following import follow
from sapper_engine.protocol.tables import LastBoard, Seat, Table
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import commit
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import Rules


@dataclass
class SharedBoard:
    """Bots that fill a table share one of these. Among people, each seat has its own."""

    # The digests of all seats' seeds, in seat order, if all the seats are ours.
    digests: list[str] | None = None
    # As the table showed it before the first pick.
    client_seed: str | None = None
    # Each under the number of moves that came before it: what the policies would pick, and the pick.
    offers: defaultdict[int, list[tuple[int, ...]]] = field(default_factory=lambda: defaultdict(list))
    picks: dict[int, int] = field(default_factory=dict)


class SeatReferee(Referee):
    """It watches each change of the table, and judges the round as the wallet's history has it."""

    def __init__(self, rules: Rules, table: Table, player: str, balance: int, client_seed: str) -> None:
        super().__init__(rules, table.commitment, balance, client_seed)
        self.board = SharedBoard()
        # Whether the player chose to bank, under the number of moves that came before.
        self.banks: dict[int, bool] = {}
        # Whether a lost connection may have kept some changes from it.
        self.has_gaps = False
        self._player, self._digest = player, commit(client_seed)
        # Who has sat at the table ever since before this seat entered, in seat order.
        self._seated = [seat.id for seat in table.seats]
        # What the table showed, under the number of moves that came before.
        self._looks: dict[int, object] = {}
        self._followed: shapes.Round | None = None

    def opening(self, moves: tuple[int | str, ...] = ()) -> Fields:
        return {
            "op": "enter",
            "stake": self.rules.stake,
            "client_seed": self.client_seed,
            "commitment": self.commitment,
        }

    def evidence(self) -> Fields:
        board = {"client_seed": self.board.client_seed, "digests": self.board.digests}
        return super().evidence() | {"picks": self.board.picks, "banks": self.banks, "board": board}

    def watch(self, table: Table) -> Seat | None:
        """Check the table as it is shown. Returns the player's seat while that is playing its board."""
        if table.commitment != self.commitment:
            last = typed(table.last, LastBoard) if table.last and self.board.client_seed is None else None
            # A round without moves begins and ends at once.
            if last and last.proof.commitment == self.commitment and not last.revealed and last.hit is None:
                self._witness(last.proof.client_seed, last.seats)
            return None
        if table.phase == "staking":
            self._seated = [
                player for player in self._seated if any(seat.id == player for seat in table.seats)
            ]
            return None
        if self.board.client_seed is None and not table.revealed:
            self._witness(table.client_seed, table.seats)
        ours = next((seat for seat in table.seats if seat.id == self._player and seat.status == "open"), None)
        if ours:
            self._follow(table, ours)
        return ours

    def judge(self, record: Fields | None, balance: int, *, went_back: bool) -> Ruling:
        """Check the round as the history has it, if it is there, against all that was seen and sent."""
        if record is None:
            if self.exchanges and not went_back:
                raise self.foul("a round that the server began is not in its history")
            self.check_balance(balance, None)
            return Ruling(None, "unstarted", went_back)
        told, self.shown = self.shown, record
        if not went_back:
            stored = {name: value for name, value in told.items() if name not in ("scene", "lead_up")}
            self.compare("the history has changed the round", stored, record)
        if record.get("status") in tuple(REFUNDED):
            return self._refund(balance)._replace(went_back=went_back)
        self.server_seed()
        played, digests = self.check_record(), record["proof"]["client_seed"].split("|")
        self._check_course(played, went_back)
        self._check_seed(digests, played)
        self.check_balance(balance, played)
        if not self._was_as_meant(played):
            return Ruling(played, played.status.value, went_back)
        return Ruling(played, None if self.board.digests in (None, digests) else "redrawn")

    def _is_our_draw(self, client_seed: object) -> bool:
        return isinstance(client_seed, str) and self._digest in client_seed.split("|")

    def _witness(self, client_seed: str | None, seats: Sequence[Seat]) -> None:
        """The board's client seed must be fixed and shown before anyone picks."""
        self.board.client_seed = client_seed
        # Where all the digests are known, the proof is held to those.
        if client_seed is None or self.board.digests or self.has_gaps:
            return
        digests, entrants = client_seed.split("|"), [seat.id for seat in seats if seat.status != "waiting"]
        stayed = [player for player in self._seated if player in entrants]
        if len(digests) != len(entrants):
            raise self.foul(
                f"the board's client seed has {len(digests)} digests for {len(entrants)} entrants"
            )
        # Whoever has sat down since comes last.
        if entrants[: len(stayed)] != stayed:
            raise self.foul("the seats changed their order after the player had entered")
        if self._player in entrants and digests[entrants.index(self._player)] != self._digest:
            raise self.foul("the board was not drawn with the client's seed, in its seat's place")

    def _follow(self, table: Table, ours: Seat) -> None:
        rules = self.rules
        if table.round is None or table.round != self._followed:
            self._follow_round(table.round)
        derived = {
            "quote": rules.quote(self.state),
            "eligible": rules.eligible(self.state),
            "revealed": tuple(self.moves),
        }
        shown = {"quote": ours.quote, "eligible": table.eligible, "revealed": table.revealed}
        self.compare("at the table", derived, shown)

    def _follow_round(self, shown: shapes.Round | None) -> None:
        rules, self._followed = self.rules, shown
        with self._in_evidence():
            shown = checks.read_round(shown)
            state, moves = follow(rules, shown), checks.claimed_moves(rules, shown)
        if moves[: len(self.moves)] != self.moves:
            raise self.foul(f"the table's moves changed from {self.moves} to {moves}")
        if self._looks.setdefault(len(moves), look := self._look(state)) != look:
            raise self.foul("the table's round changed without a move")
        self.state, self.moves = state, moves
        if not rules.eligible(state):
            raise self.foul("the round is still open, but the rules have ended it")

    def _look(self, state: State) -> object:
        return self.rules.show(state), self.rules.eligible(state), self.rules.quote(state)

    def _check_seed(self, digests: list[str], played: Round) -> None:
        board = self.board
        if board.client_seed not in (None, "|".join(digests)):
            raise self.foul("the board was drawn with another client seed than the table showed")
        if board.digests and digests != [ours for ours in board.digests if ours in digests]:
            raise self.foul("the board was not drawn with the bots' own seeds alone, in seat order")
        if board.client_seed is None and played.moves and not self.has_gaps:
            raise self.foul("the table did not show its client seed before the first move")

    def _check_course(self, played: Round, went_back: bool) -> None:
        for before, move in enumerate(played.moves):
            picked = self.board.picks.get(before)
            if picked is None and self.board.digests:
                raise self.foul(f"the table played {self.rules.name_of(move)}, which none of its bots picked")
            if picked is not None and picked != move and (self.board.digests or not self.has_gaps):
                raise self.foul(
                    f"the player picked {self.rules.name_of(picked)}, but the table played {move}"
                )
        if played.moves[: len(self.moves)] != self.moves and not went_back:
            raise self.foul(f"the history has the moves {played.moves}, but the table showed {self.moves}")
        for made, state in enumerate(played.path):
            if made in self._looks and self._looks[made] != self._look(state):
                raise self.foul(f"after {made} moves, the table showed another round than its seeds give")

    def _was_as_meant(self, played: Round) -> bool:
        """Whether it went on only where the player stayed, and ended by the rules or by their bank."""
        rules, made = self.rules, len(played.moves)
        stayed = all(self.banks.get(at) is False for at in range(made) if rules.can_bank(played.path[at]))
        banked = self.banks.get(made, False) and played.status is Status.BANKED
        return stayed and (banked or not rules.eligible(played.state))
