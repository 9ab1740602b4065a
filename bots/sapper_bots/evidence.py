"""Keeping the record of a foul."""

import json
import os
import tempfile
import time
from pathlib import Path

from sapper_bots.referee import Foul


def save_evidence(foul: Foul, folder: Path) -> Path | None:
    """In the folder, or else among the temporary files. It never replaces an earlier file."""
    text = json.dumps(foul.evidence, indent=2, default=repr, skipkeys=True) + "\n"
    prefix = time.strftime("evidence-%Y%m%d-%H%M%S-")
    for place in (folder, Path(tempfile.gettempdir())):
        try:
            place.mkdir(parents=True, exist_ok=True)
            handle, name = tempfile.mkstemp(".json", prefix, place)
            with os.fdopen(handle, "w") as file:
                file.write(text)
        except OSError:
            continue
        return place / Path(name).name
    return None
