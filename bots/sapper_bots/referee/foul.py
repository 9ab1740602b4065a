"""A broken rule, and the record of it."""

import json
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sapper_bots.errors import excerpt
from sapper_engine.errors import SapperError, quoted
from sapper_engine.rules.contract import Fields


class Foul(SapperError):
    """The server broke the rules. `sapper verify` reads the evidence's `round` and `receipts`."""

    def __init__(self, reason: str, evidence: Fields) -> None:
        super().__init__(reason, evidence)
        self.reason = excerpt(reason)
        self.evidence = {"reason": self.reason, **evidence}

    def __str__(self) -> str:
        return self.reason

    def attach(self, server: str, key: str, receipts: Iterable[str]) -> None:
        """Name who is accused, and add what they signed."""
        held = dict.fromkeys([*receipts, *self.evidence.get("receipts", ())])
        self.evidence |= {"server": server, "key": key or None, "receipts": list(held)}

    def save(self, folder: Path) -> Path | None:
        """In the folder, or else among the temporary files. It never replaces an earlier file."""
        text = json.dumps(self.evidence, indent=2, default=repr, skipkeys=True) + "\n"
        prefix = time.strftime("evidence-%Y%m%d-%H%M%S-")
        for place in (folder, Path(tempfile.gettempdir())):
            with suppress(OSError):
                place.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile(
                    "w", suffix=".json", prefix=prefix, dir=place, delete=False
                ) as file:
                    file.write(text)
                return place / Path(file.name).name
        return None


def difference(derived: Fields, shown: Fields) -> str | None:
    """The first derived field that the server has otherwise. It may show more fields."""
    if derived.items() <= shown.items():
        return None
    name = next(name for name, value in derived.items() if name not in shown or shown[name] != value)
    return f"`{name}` should be {quoted(derived[name])}, but the server has {quoted(shown.get(name))}"
