"""Reading text that people have typed, whichever editor saved it; and writing secrets."""

import gzip
import io
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sapper_engine.errors import SapperError

_GZIP = b"\x1f\x8b"


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """A file, or stdin for `-`, with plain line ends and without a byte order mark. It may be gzipped."""
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if str(path) == "-" else path.open("rb") as file:
            data = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            yield io.TextIOWrapper(data, json.detect_encoding(data.peek(4)))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SapperError(f"{path} is a gzip file that is damaged or cut short") from None
    except OSError as error:
        raise SapperError(f"can't read {path}: {error.strerror}") from None
    except UnicodeError:
        raise SapperError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8") from None


def read_text(path: Path, limit: int = 1 << 20) -> str:
    text = io.StringIO()
    with open_text(path) as file:
        # In pieces, since one read would reserve all of `limit`.
        while text.write(file.read(1 << 16)):
            if text.tell() > limit:
                raise SapperError(f"{path} is larger than {limit >> 20} MiB")
    return text.getvalue()


@contextmanager
def attempting(action: str) -> Iterator[None]:
    """An error of the system's becomes one line: "can't", the action, and the cause."""
    try:
        yield
    except OSError as error:
        raise SapperError(f"can't {action}: {error.strerror}") from None


def write_privately(path: Path, text: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    with attempting(f"keep the wallet's token in {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent)
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(text)
        Path(draft).replace(path.resolve())
