"""The wallets' tokens, remembered for each server in a file that only its owner can read."""

import hashlib
from pathlib import Path

from platformdirs import user_config_path

from sapper.loading.text_files import read_text, write_privately

# One address may lead to different stores on different days, so a new wallet doesn't erase the last.
_KEPT = 8


def remembered(url: str) -> list[str]:
    """The latest first."""
    path = _path(url)
    return read_text(path).split()[:_KEPT] if path.is_file() else []


def remember(url: str, token: str) -> None:
    tokens = list(dict.fromkeys([token, *remembered(url)]))[:_KEPT]
    write_privately(_path(url), "\n".join(tokens) + "\n")


def _path(url: str) -> Path:
    same_server = url.lower().replace("//localhost:", "//127.0.0.1:")
    return user_config_path("sapper") / "wallets" / hashlib.sha256(same_server.encode()).hexdigest()[:32]
