"""The terminal's client, which keeps what the server signs."""

import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sapper.commands.known_servers import KnownServer
from sapper.commands.line_file import LineFile
from sapper.loading.text_files import attempting
from sapper_bots.client.asynchronous import Client
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields

# How long a person waits for a reply; and for a server to come back, before being told that it hasn't.
TIMEOUT, PATIENCE = 30, 10
# Past this much for one server, its oldest files are deleted.
_KEPT_BYTES = 200 << 20


class ReceiptFile:
    """One sitting's signed replies, as the JSON Lines that `sapper verify` reads."""

    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        self.path = folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
        self._notify, self._has_failed = notify, False
        with suppress(OSError):
            room = _KEPT_BYTES
            for old in sorted(folder.glob("*.jsonl"), reverse=True):
                if (room := room - old.stat().st_size) < 0:
                    old.unlink()

    def add(self, message: Fields) -> None:
        """A disk that is full must not cost the player a round."""
        line = json.dumps({name: value for name, value in message.items() if name != "token"}, default=repr)
        try:
            with attempting(f"keep receipts in {self.path.parent}"):
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with LineFile(self.path, "receipts") as file:
                file.add(line)
        except SapperError as error:
            if not self._has_failed:
                self._notify(str(error))
            self._has_failed = True


class TerminalClient(Client):
    _as_person = True

    def __init__(self, url: str, token: str | None, name: str | None, file: ReceiptFile) -> None:
        super().__init__(url, token=token, name=name, timeout=TIMEOUT, patience=PATIENCE, receipts=True)
        self._file, self._server = file, KnownServer(url)
        self.keys = self._server.keys()

    async def forfeit(self) -> None:
        """Hanging up does that. Then come back for the ending, so that the receipts have it."""
        own = self.welcome.get("connection")
        self.own_round()
        await self.close()
        await self._keep_greeting(0, replace=own, resume=False)
        await self.history(1)

    async def _greet(self, terms: Fields) -> None:
        await super()._greet(terms)
        self._server.keep_token(self.token or "")
        self._server.keep_key(self.key)

    def _hear(self, request: Fields | None, message: Fields) -> None:
        super()._hear(request, message)
        if "receipt" in message:
            self._file.add(message)
