"""`cascade`: a cascading slot. It has no choices, so a round is decided and paid at its start."""

from collections.abc import Mapping
from typing import Any, NoReturn

import msgspec

from sapper_engine.chance import Words
from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import Fields, Game, Options, Rules
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.paytable import BAGS_NEEDED, CEILING, FREE_SEQUENCES, LINES, MAX_STAGES
from sapper_engine.games.cascade.spin import Stage, spin
from sapper_engine.money import CENT


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    paytable: str | None = None
    sha256: str | None = None


class Cascade(Game):
    name = "cascade"
    stake_step = CENT
    usual_rows = (({}, "first:end"),)

    def _configure(self, settings: Mapping[str, Any]) -> Settings:
        asked = msgspec.convert(settings, Settings)
        name = shipped.CURRENT if asked.paytable is None else asked.paytable
        known = shipped.paytables()
        if name not in known:
            raise ValueError(f"this version has no paytable {quoted(name)}: it has {', '.join(known)}")
        self.paytable = paytable = known[name]
        if asked.sha256 not in (None, paytable.sha256):
            raise ValueError(
                f"the sha256 of paytable {name} is {paytable.sha256}, not {quoted(asked.sha256)}"
            )
        self.estimate = shipped.estimate(paytable)
        if self.estimate is None:
            raise ValueError(f"paytable {name} has had no holdout run, or was edited after it")
        return Settings(name, paytable.sha256)

    def cap(self) -> int:
        return CEILING

    def _rules(self, options: Options, stake: int) -> "CascadeRules":
        return CascadeRules(self, options, stake)

    def describe(self) -> Fields:
        fixed = {
            "bags_needed": BAGS_NEEDED,
            "free_sequences": FREE_SEQUENCES,
            "max_stages": MAX_STAGES,
            "ceiling": CEILING,
        }
        design = msgspec.json.decode(msgspec.json.encode(self.paytable.design))
        return {**super().describe(), "paytable": design | fixed}


class CascadeRules(Rules[int, list[Stage]]):
    """The state is the payout, and `hidden` is the transcript."""

    __slots__ = ("_line_stake", "_paytable")

    first = 0

    def __init__(self, game: Cascade, options: Options, stake: int) -> None:
        super().__init__(game, options, stake)
        self._paytable = game.paytable
        # Exact: a stake is a multiple of 10,000 micros.
        self._line_stake = stake // LINES

    def deal(self, source: Words) -> list[Stage]:
        return spin(self._paytable, source)

    def begin(self, hidden: list[Stage]) -> int:
        return self._line_stake * sum(stage.payout for stage in hidden)

    def eligible(self, state: int) -> tuple[int, ...]:
        return ()

    def reveal(self, state: int, move: int, hidden: list[Stage]) -> NoReturn:
        raise SapperError("cascade has no reveals")

    def chances(self, state: int, move: int) -> NoReturn:
        raise SapperError("cascade has no reveals")

    def quote(self, state: int) -> int:
        return state

    def steps(self, state: int) -> int:
        return 0

    def largest_payout(self) -> int:
        return self.stake * CEILING

    def disclose(self, hidden: list[Stage]) -> Fields:
        return {"stages": [self._shown(stage) for stage in hidden]}

    def _shown(self, stage: Stage) -> Fields:
        return {
            "sequence": stage.sequence,
            "board": list(stage.board),
            "wins": [
                {"line": line, "symbol": symbol, "length": length, "pay": pay * self._line_stake}
                for line, symbol, length, pay in stage.wins
            ],
            "removed": stage.removed,
            "multiplier": stage.multiplier,
            "payout": stage.payout * self._line_stake,
            "awarded": stage.awarded,
        }
