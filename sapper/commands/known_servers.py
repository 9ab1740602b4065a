"""What this user knows of each server that they have met: its key, their wallets, and their receipts."""

import hashlib
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from sapper.loading.text_files import read_text, write_privately
from sapper_bots.client.addresses import server_name

# One address may lead to different stores on different days, so a new wallet doesn't erase the last.
_KEPT_TOKENS = 8


class KnownServer:
    """Its files can be read by their owner alone."""

    def __init__(self, url: str) -> None:
        self.name = server_name(url)
        same_server = url.lower().replace("//localhost:", "//127.0.0.1:")
        self._file = hashlib.sha256(same_server.encode()).hexdigest()[:32]

    def tokens(self) -> list[str]:
        """The latest first."""
        return self._read("wallets")[:_KEPT_TOKENS]

    def keep_token(self, token: str) -> None:
        self._write("wallets", list(dict.fromkeys([token, *self.tokens()]))[:_KEPT_TOKENS])

    def keys(self) -> dict[str, str]:
        """In the form in which a client holds them."""
        return {self.name: known[0]} if (known := self._read("keys")) else {}

    def keep_key(self, key: str) -> None:
        if self.keys() != {self.name: key}:
            self._write("keys", [key])

    def receipts_folder(self) -> Path:
        readable = "".join(
            each if each.isalnum() or each == "." else "-" for each in self.name.split("//")[1]
        )
        return user_data_path("sapper-receipts") / readable.removesuffix("-ws")[:100]

    def _read(self, kind: str) -> list[str]:
        path = user_config_path("sapper") / kind / self._file
        return read_text(path).split() if path.is_file() else []

    def _write(self, kind: str, words: list[str]) -> None:
        write_privately(user_config_path("sapper") / kind / self._file, "\n".join(words) + "\n")
