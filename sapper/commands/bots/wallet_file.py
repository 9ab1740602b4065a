"""The file in which bots keep their tokens from run to run. Each line has a server's address and a token."""

from collections.abc import Sequence
from pathlib import Path

from sapper.loading.text_files import read_text, write_privately
from sapper_bots.client.addresses import server_name
from sapper_engine.errors import SapperError


class WalletFile:
    """A token is the key to its wallet, so it is never shown to another server, and never dropped."""

    def __init__(self, path: Path, url: str) -> None:
        self._path, self._server = path, server_name(url)
        self._text = read_text(path) if path.exists() else ""
        self.tokens: list[str] = []
        for number, line in enumerate(self._text.splitlines(), 1):
            match line.partition("#")[0].split():
                case [server, token] if _is_address(server) and token.isalnum() and token.isascii():
                    if server_name(server) == self._server and token not in self.tokens:
                        self.tokens.append(token)
                case [_, *_]:
                    raise SapperError(f"line {number} of {path} must be a server's address and a token")

    def keep(self, tokens: Sequence[str]) -> None:
        if new := [f"{self._server} {token}" for token in tokens if token not in self.tokens]:
            write_privately(self._path, "\n".join([*self._text.splitlines(), *new, ""]))


def _is_address(text: str) -> bool:
    try:
        return bool(server_name(text))
    except SapperError:
        return False
