"""Adding lines to a text file that may have been cut short, or saved by an editor."""

import io
import json
import shutil
import tempfile
from pathlib import Path
from typing import Self

from sapper.loading.text_files import attempting
from sapper_engine.errors import SapperError

_GZIP = b"\x1f\x8b"
_FIRST_LINE_BYTES = 1 << 16


class LineFile:
    """Each line is written at once, so that others can follow it, and a process that is killed loses none."""

    def __init__(self, path: Path, what: str) -> None:
        self.path, self._action = path, f"write {what} to {path}"
        self.first_line, self._encoding = "", "utf-8"

    def __enter__(self) -> Self:
        with attempting(self._action):
            self._file = self.path.open("ab", buffering=0)
            try:
                if self.path.is_file() and self.path.stat().st_size:
                    self._fit_in()
            except BaseException:
                self._file.close()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, line: str) -> None:
        self._write(f"{line}\n".encode(self._encoding, errors="replace"))

    def replace_first_line(self, line: str) -> None:
        """Whole or not at all."""
        with attempting(self._action), tempfile.TemporaryDirectory(dir=self.path.resolve().parent) as folder:
            draft = Path(shutil.copy(self.path, folder))
            with self.path.open("rb") as old, draft.open("wb") as new:
                before, after = (text.encode(self._encoding) for text in (self.first_line, line))
                new.write(old.read(_FIRST_LINE_BYTES).replace(before, after, 1))
                shutil.copyfileobj(old, new)
            draft.replace(self.path.resolve())
            self._file.close()
            self._file = self.path.open("ab", buffering=0)

    def _fit_in(self) -> None:
        """Write in the file's own encoding, and begin on a line of our own."""
        with self.path.open("rb") as old:
            head = old.read(_FIRST_LINE_BYTES)
            if head.startswith(_GZIP):
                raise SapperError(f"can't {self._action}: it is compressed")
            found = json.detect_encoding(head)
            self.first_line = head.decode(found, errors="replace").partition("\n")[0].strip()
            # The mark of the byte order stands only at the start.
            order = "-le" if head.startswith(b"\xff\xfe") else "-be"
            self._encoding = found + order if found in ("utf-16", "utf-32") else found.removesuffix("-sig")
            newline, size = "\n".encode(self._encoding), old.seek(0, io.SEEK_END)
            old.seek(max(0, size - len(newline)))
            torn_bytes = -size % len(newline)
            if torn_bytes or old.read() != newline:
                self._write(bytes(torn_bytes) + newline)

    def _write(self, data: bytes) -> None:
        with attempting(self._action):
            while data:
                data = data[self._file.write(data) :]
