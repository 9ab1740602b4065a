"""What replies and events are made of, on the server and in its clients. Most are public, from `sapper`.

With `omit_defaults`, a field that has its default is left off the wire. A reader ignores unknown fields.
"""

from typing import Annotated, Literal, Never

from msgspec import Meta, Struct, json, structs

from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.scene import Scene


def about(description: str) -> Meta:
    """A field's entry in the schema and in the manual."""
    return Meta(description=description)


class _Absent(tuple[Never, ...]):
    """It reads as an empty tuple. Unlike one, it is left off the wire."""

    def __reduce__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()

Micros = Annotated[int, about("In micros: a coin is 1,000,000.")]
Commitment = Annotated[str, about("The SHA-256 of a server seed, in hex.")]
Ending = Literal["banked", "lost", "forfeited", "voided", "withdrawn"]
Reason = Literal[
    "left", "dropped", "not_resumed", "expired", "store_went_back", "game_error", "game_changed", "operator",
    "server_fault",
]  # fmt: skip
_Numbers = tuple[int, ...]
_Names = tuple[str | int, ...]

# Why a round was ended for its player.
REASONS: dict[Reason, str] = {
    "left": "the player left on purpose",
    "dropped": "the connection ended, and `on_drop` said not to wait",
    "not_resumed": "a `hello` came that did not ask to resume it",
    "expired": "it was open, or had waited, for too long",
    "store_went_back": "the server's store may have gone back in time, so its draws may have been seen",
    "game_error": "the game has a mistake",
    "game_changed": "the server does not offer the game that it was begun under",
    "operator": "the operator deleted or blocked the wallet",
    "server_fault": "its server or its table failed, or was stopped",
}


class Player(Struct, frozen=True):
    """The holder of a wallet."""

    id: Annotated[str, about("The wallet's public id.")]
    name: Annotated[str | None, about("Its name, if it has one. Names need not be unique.")] = None


class OptionInfo(Struct, frozen=True, omit_defaults=True):
    """Something that a player chooses as a round starts."""

    values: Annotated[_Numbers, about("The values that it takes.")]
    default: Annotated[int, about("Its value when none is given.")]
    labels: Annotated[tuple[str, ...] | None, about("A name for each value, in order.")] = None


class StakeLimits(Struct, frozen=True):
    """A stake is a multiple of `step`, from `min` to `max`."""

    min: Micros
    max: Micros
    step: Micros


class GameInfo(Struct, frozen=True, omit_defaults=True):
    """A game on offer."""

    name: Annotated[str, about("What requests call it.")]
    options: Annotated[dict[str, OptionInfo], about("Its options, by name.")]
    stake: Annotated[StakeLimits, about("The stakes that it takes.")]
    settings: Annotated[Fields, about('Whatever fixes its maths, with fractions as text, such as "0.96".')]
    tables: Annotated[bool, about("Whether it can be played at a table.")]
    about: Annotated[str, Meta(description="Its rules, for a player to read.")]
    moves: Annotated[_Names, Meta(description="The name of each move, in the order of their numbers.")]
    source: Annotated[str | None, Meta(description="For a user's own game, the SHA-256 of its code.")] = None
    max_win: Annotated[float | None, Meta(description="The most that a round pays, in stakes.")] = None
    max_staked: Annotated[float | None, Meta(description="If moves cost: the most that a round takes.")] = (
        None
    )
    ladder: Annotated[Fields | None, Meta(description="In `ladder`: its `targets` and its `rain`.")] = None
    paytable: Annotated[Fields | None, Meta(description="In `cascade`: the paytable.")] = None
    estimate: Annotated[Fields | None, Meta(description="Its return, where that was simulated.")] = None


class Proof(Struct, frozen=True, gc=False):
    """All that is needed to derive an ended round's draws."""

    server_seed: Annotated[str, about("The seed that the server had committed to.")]
    client_seed: Annotated[str, about("The seed that the player sent.")]
    nonce: Annotated[int, about("Always 0, since no seed is used twice.")]
    commitment: Commitment


class Outlook(Struct, frozen=True):
    """What the maths expected of the moves that were made in a round."""

    mean: Annotated[float, about("The mean payout, in stakes.")]
    variance: Annotated[float, about("The variance of the payout, in stakes.")]
    chances: Annotated[list[float], about("The chance that each move had of not losing.")]


class Round(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, gc=False):
    """A round of any game. A field that the game or the round's status doesn't have is None, or empty."""

    id: Annotated[str, about("It names the round for good.")]
    game: Annotated[str, about("The game's name.")]
    options: Annotated[Options, about("The options, with their defaults filled in.")]
    stake: Annotated[int, about("The first stake, in micros.")]
    status: Annotated[Literal["open", Ending], about("Whether it is open, and otherwise how it ended.")]
    quote: Annotated[int | None, about("While open: what banking pays, in micros.")] = None
    can_bank: Annotated[bool | None, about("While open: whether banking is allowed.")] = None
    revealed: Annotated[_Numbers, about("On a board: the safe cells, as played.")] = ABSENT
    eligible: Annotated[_Numbers, about("The numbers of the moves on offer, ascending.")] = ABSENT
    support: Annotated[int | None, about("In `pattern`: the boards still possible.")] = None
    step: Annotated[int | None, about("In `ladder`: the steps climbed.")] = None
    rain: Annotated[int | None, about("In `ladder`: Rain, in hundredths of the stake.")] = None
    stages: Annotated[tuple[Fields, ...], about("In `cascade`: each board and its wins.")] = ABSENT
    payout: Annotated[int | None, about("Once ended: what was paid, in micros.")] = None
    mines: Annotated[_Numbers, about("On a board, once ended: every mine.")] = ABSENT
    hit: Annotated[int | None, about("On a board: the mine that was revealed.")] = None
    settings: Annotated[Fields | None, about("Once ended: the settings that it was played under.")] = None
    proof: Annotated[Proof | None, about("Once ended, and nobody at its table plays on: its seeds.")] = None
    moves: Annotated[_Numbers, about("The numbers of the moves made.")] = ABSENT
    draws: Annotated[_Numbers, about("Every draw so far.")] = ABSENT
    shown: Annotated[Fields | None, about("What the game shows of its state.")] = None
    source: Annotated[str | None, about("Once ended: the SHA-256 of a user's own game.")] = None
    totals: Annotated[_Numbers, about("For each draw, the number of equal chances it was made from.")] = (
        ABSENT
    )
    names: Annotated[_Names, about("The names of its moves, where its options change them.")] = ABSENT
    ended_at: Annotated[int | None, about("In `history`: Unix time, in milliseconds.")] = None
    staked: Annotated[int | None, about("If the game's moves can cost: all taken so far, in micros.")] = None
    costs: Annotated[_Numbers, about("If a move on offer costs: the micros that each takes.")] = ABSENT
    reason: Annotated[Reason | None, about("Why it was ended, if that was not by a move or a bank.")] = None
    scene: Annotated[Scene | None, about("If `scenes` were asked for: what the player sees.")] = None
    lead_up: Annotated[tuple[Scene, ...], about("The scenes on the way to it, oldest first.")] = ABSENT
    outlook: Annotated[Outlook | None, about("In `history`, on request: what was expected of it.")] = None
    published: Annotated[
        Fields | None, about("In `history`, if the game has changed: its `ladder` or `paytable` of the time.")
    ] = None

    @property
    def is_open(self) -> bool:
        return self.status == "open"

    def to_dict(self) -> Fields:
        """Every field as plain JSON values, in a form that `sapper verify` reads."""
        return json.decode(json.encode(structs.asdict(self)), type=Fields)

    def __eq__(self, other: object) -> bool:
        """A round in `history` is the round that was played, whatever was added for display."""
        return isinstance(other, Round) and all(
            getattr(self, name) == getattr(other, name) for name in _PLAYED
        )

    def __ne__(self, other: object) -> bool:
        return not self == other


_FOR_DISPLAY = ("ended_at", "scene", "lead_up", "outlook", "published")
_PLAYED = [name for name in Round.__struct_fields__ if name not in _FOR_DISPLAY]
# The schema gives each of these the fields that such a round always has.
EndedRound = Annotated[Round, Meta(title="EndedRound")]
PastRound = Annotated[Round, Meta(title="PastRound")]


class Odds(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a move on offer could do."""

    chance: Annotated[float, about("The chance that it doesn't lose before the next choice.")]
    quote: Annotated[int | None, about("The quote after it, in micros, where one can be told.")] = None
    cell: Annotated[int | None, about("The move's number. It is null in `ladder`.")]
    cost: Annotated[int | None, about("The further stake that it takes, in micros.")] = None
    estimated: Annotated[bool, about("Whether the figures come from a sample.")] = False


class Leader(Struct, frozen=True):
    """A named wallet on the leaderboard."""

    id: Annotated[str, about("The wallet's public id.")]
    name: Annotated[str, about("Its name.")]
    profit: Annotated[int, about("Its payouts less all that it staked, in micros.")]
    rounds: Annotated[int, about("The rounds that it has played.")]


class RankedLeader(Leader, frozen=True):
    """Your own row of the leaderboard."""

    rank: Annotated[int, about("Your place, counting from 1.")]


class FeedRound(Struct, frozen=True, omit_defaults=True):
    """Somebody's ended round."""

    name: Annotated[str | None, about("The player's name, if they have one.")]
    game: str
    options: Options
    stake: Micros
    status: Ending
    payout: Micros
    id: Annotated[str | None, about("The player's id, if they have a name.")]
    staked: Annotated[int | None, about("If moves took further stakes: all that it took, in micros.")] = None


class Step(Struct, frozen=True):
    """What banking after so many moves would give."""

    step: Annotated[int, about("The number of moves.")]
    quote: Micros
    multiplier: Annotated[float, about("The quote, in stakes.")]
    chance: Annotated[float, about("The chance of getting through the last move.")]
    compound: Annotated[float, about("The chance of getting through them all.")]
    rtp: Annotated[float, about("The return to a player who always banks here.")]


class Way(Struct, frozen=True):
    """The likeliest way to be paid so many stakes."""

    multiplier: Annotated[float, about("The target, in stakes.")]
    chance: Annotated[float, about("The chance of getting there.")]
    options: Annotated[Options, about("The options to start with.")]
    policy: Annotated[str, about("The policy to play by.")]


class Prize(Struct, frozen=True):
    """Something that a round can pay."""

    payout: Micros
    multiplier: Annotated[float, about("The payout, in stakes.")]
    chance: Annotated[float, about("The chance that a round pays it.")]
