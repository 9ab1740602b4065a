"""Deriving a round from its seeds alone."""

import hashlib
import json
import re
import sys

from sapper.board import board_text
from sapper_engine.chance import commit, words
from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import STEP, AnyRules, Fields
from sapper_engine.money import format_coins
from sapper_engine.replay import paste_slip
from sapper_engine.round import Round, Status

_SCHEME = (
    "scheme: Sapper's, in which the server seed's text keys HMAC-SHA256 of CLIENT_SEED:NONCE:BLOCK. "
    "A site that decodes its seed, or shuffles in another way, gets another result"
)


def show_draw(
    rules: AnyRules, server_seed: str, client_seed: str, nonce: int, commitment: str | None, as_json: bool
) -> bool:
    """Print all that a pair of seeds decides. False if the server seed doesn't fit the commitment."""
    if nonce < 0:
        raise SapperError(f"--nonce must be 0 or more, not {nonce}")
    try:
        (server_seed + client_seed).encode()
    except UnicodeEncodeError:
        raise SapperError("a seed must be valid Unicode text") from None
    # A client seed is free text, so capitals in it are nothing unusual.
    for name, slip in (("server", paste_slip(server_seed)), ("client", paste_slip(client_seed.lower()))):
        if slip:
            print(
                f"sapper: the {name} seed {slip}. It is used as given, so if this is not your round, "
                "that is the likely cause",
                file=sys.stderr,
            )
    if commitment is not None and not _fits(server_seed, commitment):
        message = f"the server seed hashes to {commit(server_seed)}, which is not the commitment"
        print(
            json.dumps({"verdict": "fail", "differs": "commitment", "message": message})
            if as_json
            else f"fail: {message}"
        )
        return False
    played = Round(rules, words(server_seed, client_seed, nonce))
    drawn = played.disclosed() if rules.cells else _play_out(played)
    print(_SCHEME, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(drawn))
    else:
        print(f"commitment: {commit(server_seed)}{'' if commitment is None else ', as given'}")
        _show(played, drawn)
    return True


def _show(played: Round, drawn: Fields) -> None:
    rules = played.rules
    if rules.cells:
        print(f"mines: {', '.join(map(str, drawn['mines']))}\n")
        print(board_text(rules.cells, dict.fromkeys(drawn["mines"], "*")))
        return
    # It brings in the whole terminal client, which checking rounds can do without.
    from sapper.play.screen import stages

    for stage in stages(rules, drawn):
        print(stage.plain)
    for step in drawn.get("steps", ()):
        shown = {**step, "quote": format_coins(step["quote"])}
        print(", ".join(f"{name} {value}" for name, value in shown.items()))
    print(f"{played.status}, paying {format_coins(played.payout)} on a stake of {format_coins(rules.stake)}")


def _play_out(played: Round) -> Fields:
    """A round without cells, of a player who never banks."""
    rules = played.rules
    steps = []
    while played.is_open:
        played.reveal(STEP)
        if played.status is not Status.LOST:
            steps.append({**rules.show(played.state), "quote": rules.quote(played.state)})
    climbed = {"steps": steps} if played.moves else {}
    return {**played.disclosed(), **climbed, "status": played.status, "payout": played.payout}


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
