"""What `sapper verify` reads and prints. The checking itself is the engine's `replay`."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sapper.board import board_text
from sapper.files import read_text
from sapper.report.formats import counted, plain
from sapper_engine.chance import commit, words
from sapper_engine.errors import SapperError, inert, quoted
from sapper_engine.game import STEP, AnyRules, Fields
from sapper_engine.games import recorded
from sapper_engine.money import format_coins
from sapper_engine.replay import Mismatch, NotYet, check_round, paste_slip
from sapper_engine.round import Round, Status

_MAX_FILE = 256 << 20
_MAX_LINES = 20
# Files joined with `cat` keep each one's byte order mark.
_GAP = re.compile(r"[\s\ufeff]*")


def check_file(path: Path, as_json: bool) -> bool:
    """Report on every round in a file. True if none fails."""
    name = "stdin" if str(path) == "-" else str(path)
    records = _records(read_text(path, _MAX_FILE), name)
    results = [_check(number, record) for number, record in enumerate(records, 1)]
    counts = Counter(result["verdict"] for result in results)
    problems = [result for result in results if result["verdict"] != "pass"]
    if not results:
        raise SapperError(f"{name} holds no rounds")
    unreadable = [result for result in problems if result["differs"] == "record"]
    if len(unreadable) == counts["fail"] and (unreadable or not counts["pass"]):
        raise SapperError(f"can't check {_line((unreadable or problems)[0])}")
    if as_json:
        print(json.dumps({"rounds": results, "verdict": "fail" if counts["fail"] else "pass"}, indent=2))
        return not counts["fail"]
    problems.sort(key=lambda result: result["verdict"] != "fail")
    for result in problems[:_MAX_LINES]:
        print(f"{result['verdict']}: {_line(result)}")
    if len(problems) > _MAX_LINES:
        print(f"… and {len(problems) - _MAX_LINES} more, which --json lists")
    rounds = counted(len(results), "round")
    print(f"{counts['pass']:,} of {rounds} verified: commitment, draw, moves and payout.")
    _note_settings(results)
    return not counts["fail"]


def show_draw(rules: AnyRules, server_seed: str, client_seed: str, nonce: int, as_json: bool) -> None:
    """Print all that a pair of seeds decides."""
    if nonce < 0:
        raise SapperError(f"--nonce must be 0 or more, not {nonce}")
    try:
        played = Round(rules, words(server_seed, client_seed, nonce))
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
    drawn = played.disclosed() if rules.cells else _play_out(played)
    if as_json:
        print(json.dumps(drawn))
        return
    print(f"commitment: {commit(server_seed)}")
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


def _check(number: int, record: Fields) -> Fields:
    identity = record.get("id")
    result = {"number": number, "id": identity if isinstance(identity, str) else None}
    try:
        game = check_round(record).rules.game
    except Mismatch as mismatch:
        return result | {"verdict": "fail", "differs": mismatch.part, "message": str(mismatch)}
    except NotYet as pending:
        return result | {"verdict": "pending", "differs": None, "message": str(pending)}
    return result | {"verdict": "pass", "differs": None, "game": game.name, "settings": game.settings}


def _note_settings(results: list[Fields]) -> None:
    """A round is checked under the settings that it records, so unusual ones must not go unseen."""
    unusual = Counter(
        f"{result['game']} {plain(result['settings'])}"
        for result in results
        if "settings" in result and result["settings"] != recorded(result["game"], {}).settings
    )
    for settings, count in unusual.most_common(_MAX_LINES):
        print(f"{count} of them under other settings than the default: {settings}")


def _line(result: Fields) -> str:
    identity = f" (id {quoted(result['id'])})" if result["id"] else ""
    return inert(f"round {result['number']}{identity}: {result['message']}")


def _records(text: str, name: str) -> Iterator[Fields]:
    """The rounds in one JSON document or in many, one after another."""
    decoder = json.JSONDecoder()
    end = 0
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        try:
            document, end = decoder.raw_decode(text, start)
            yield from _unwrap(document)
        except json.JSONDecodeError as error:
            raise SapperError(f"{name} is not JSON or JSON Lines: {error}") from None
        except (ValueError, RecursionError):
            line = text.count("\n", 0, start) + 1
            raise SapperError(
                f"the JSON that starts on line {line} of {name} is not a round, a list of rounds "
                "or a reply that holds some"
            ) from None


def _unwrap(document: object) -> Iterator[Fields]:
    match document:
        case {"round": dict(inner)} | {"rounds": list(inner)}:
            yield from _unwrap(inner)
        case list():
            for item in document:
                yield from _unwrap(item)
        case dict() if "game" in document or "proof" in document:
            yield document
        case _:
            raise ValueError
