"""Checking a file of saved rounds and receipts."""

import json
from pathlib import Path

from sapper.commands.verify.reader import Signed, read_file
from sapper.commands.verify.report import Report, line_of
from sapper.commands.verify.table import Torn
from sapper.loading.python.modules import quiet
from sapper_bots.referee.saved.dossier import Dossier
from sapper_engine.errors import SapperError
from sapper_engine.protocol.replay import Recorded

_MAX_TORN = 1000


def check_file(
    path: Path, recorded: Recorded, keys: frozenset[str] | None, *, as_json: bool, strict: bool
) -> bool:
    """Report on all that is in a file. True if it passes."""
    name = "stdin" if str(path) == "-" else str(path)
    dossier, torn = Dossier(recorded, keys), []
    with quiet():
        for item in read_file(path, name):
            if isinstance(item, Signed):
                dossier.add_receipt(*item)
            elif isinstance(item, Torn):
                torn.append(item)
                if len(torn) > _MAX_TORN:
                    raise SapperError(torn[0].cause)
            else:
                dossier.add_round(item)
        report = Report(dossier.judge(), [each.line for each in torn], recorded, strict)
    if not report.has_failure:
        _need_something_checked(report, torn[0].cause if torn else f"{name} holds no rounds")
    print(json.dumps(report.data(), indent=2) if as_json else "\n".join(report.lines()))
    return report.passed


def _need_something_checked(report: Report, if_empty: str) -> None:
    rounds = report.judgement.rounds
    if not rounds:
        raise SapperError(if_empty)
    has_news = report.strict or any(found.verdict == "pass" or found.is_unended for found in rounds)
    for number, found in enumerate(rounds, 1):
        if found.is_unreadable or not has_news:
            raise SapperError(f"can't check {line_of(number, found)}")
