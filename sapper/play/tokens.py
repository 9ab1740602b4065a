"""The wallets' tokens, remembered for each server in a file that only its owner can read."""

import hashlib
import os
import tempfile
from pathlib import Path

from platformdirs import user_config_path

from sapper.files import read_text
from sapper_engine.errors import SapperError

# One address may lead to different stores on different days, so a new wallet doesn't erase the last.
_KEPT = 8


def remembered(url: str) -> list[str]:
    """The latest first."""
    path = _path(url)
    return read_text(path).split()[:_KEPT] if path.is_file() else []


def remember(url: str, token: str) -> None:
    path = _path(url)
    tokens = list(dict.fromkeys([token, *remembered(url)]))[:_KEPT]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write("\n".join(tokens) + "\n")
        Path(draft).replace(path)
    except OSError as error:
        raise SapperError(f"can't remember the wallet in {path.parent}: {error.strerror}") from None


def _path(url: str) -> Path:
    same_server = url.lower().replace("//localhost:", "//127.0.0.1:")
    return user_config_path("sapper") / "wallets" / hashlib.sha256(same_server.encode()).hexdigest()[:32]
