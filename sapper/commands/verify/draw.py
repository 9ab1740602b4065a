"""Deriving a round from its seeds alone."""

import copy
import hashlib
import json
import re
import sys
from typing import NamedTuple

from sapper.loading.python.modules import quiet
from sapper_engine.errors import SapperError, inert, quoted
from sapper_engine.protocol.released import disclosed
from sapper_engine.protocol.replay import paste_slip
from sapper_engine.rules import scene_text
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules

_SCHEME = (
    "scheme: Sapper's, in which the server seed's text keys HMAC-SHA256 of CLIENT_SEED:NONCE:BLOCK. "
    "A site that decodes its seed, or shuffles in another way, gets another result"
)


class Seeds(NamedTuple):
    server: str
    client: str
    nonce: int
    commitment: str | None


def show_draw(rules: Rules, seeds: Seeds, moves: str | None, as_json: bool) -> bool:
    """Print all that the seeds decide. False if the server seed doesn't fit the commitment."""
    _check(seeds)
    digest = commit(seeds.server)
    if seeds.commitment is not None and not _fits(seeds.server, seeds.commitment):
        message = f"the server seed hashes to {digest}, which is not the commitment"
        failure = {"verdict": "fail", "differs": "commitment", "message": message}
        print(json.dumps(failure) if as_json else f"fail: {message}")
        return False
    with quiet():
        played = Round(rules, words(seeds.server, seeds.client, seeds.nonce))
        drawn = _play(played, moves)
    print(_SCHEME, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(drawn))
    else:
        print(f"commitment: {digest}{'' if seeds.commitment is None else ', as given'}")
        _show(played, drawn)
    return True


def _check(seeds: Seeds) -> None:
    if seeds.nonce < 0:
        raise SapperError(f"--nonce must be 0 or more, not {seeds.nonce}")
    try:
        (seeds.server + seeds.client).encode()
    except UnicodeEncodeError:
        raise SapperError("a seed must be valid Unicode text") from None
    # A client seed is free text, so capitals in it are nothing unusual.
    for name, slip in (("server", paste_slip(seeds.server)), ("client", paste_slip(seeds.client.lower()))):
        if slip:
            print(
                f"sapper: the {name} seed {slip}. It is used as given, so if this is not your round, "
                "that is the likely cause",
                file=sys.stderr,
            )


def _fits(server_seed: str, typed: str) -> bool:
    commitment = typed.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", commitment):
        raise SapperError(f"--commitment takes a SHA-256 hash of 64 hex digits, not {quoted(typed)}")
    decoded = bytes.fromhex(server_seed) if re.fullmatch(r"\s*([0-9a-fA-F]{2})+\s*", server_seed) else None
    if decoded and hashlib.sha256(decoded).hexdigest() == commitment:
        raise SapperError(
            "the commitment is the hash of the server seed decoded from hex, where Sapper hashes its text. "
            "That site draws by another scheme, so use its own verifier"
        )
    return commit(server_seed) == commitment


def _play(played: Round, moves: str | None) -> Fields:
    """Without moves, a game that has only one is played to its end."""
    rules, drawn = played.rules, disclosed(played)
    if moves is not None:
        _make_moves(played, [move.strip() for move in moves.split(",") if move.strip()])
    elif len(rules.names) == 1:
        while played.is_open:
            played.play(0)
        reached = [state for state in played.path[1:] if not rules.is_lost(state)]
        drawn["steps"] = [{**rules.show(state), "quote": rules.quote(state)} for state in reached]
    elif drawn and played.is_open:
        return drawn
    outcome = {"status": played.status, "payout": None if played.is_open else played.payout}
    return drawn | {
        "draws": [number for number, _ in played.draws],
        "shown": rules.show(played.state),
        **outcome,
    }


def _make_moves(played: Round, moves: list[str]) -> None:
    for move in moves:
        if not played.is_open:
            print(f"sapper: the round had ended before {quoted(move)}", file=sys.stderr)
            return
        if move.lower() == "bank":
            played.bank()
        else:
            played.play(played.rules.number_of(int(move) if re.fullmatch("[0-9]{1,9}", move) else move))


def _show(played: Round, drawn: Fields) -> None:
    rules = played.rules
    ended = copy.copy(played)
    if played.is_open:
        # Only an ended round's scene shows what was dealt ahead.
        ended.cut_short(Status.FORFEITED)
    print(scene_text.plain(ended.scene()))
    for step in drawn.get("steps", ()):
        _show_fields(step | {"quote": format_coins(step["quote"])})
    if "steps" not in drawn and drawn.get("draws"):
        print(f"draws: {', '.join(map(str, drawn['draws']))}")
    if not played.is_open:
        print(
            f"{played.status}, paying {format_coins(played.payout)} on a stake of {format_coins(rules.stake)}"
        )
    elif "status" in drawn:
        names = ", ".join(str(rules.names[move]) for move in played.eligible)
        print(f"still open: add to --moves one of {names}")


def _show_fields(fields: Fields) -> None:
    if fields:
        print(inert(", ".join(f"{name} {value}" for name, value in fields.items())))
