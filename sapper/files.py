"""Reading text that people have typed, whichever editor saved it."""

import codecs
import sys
from pathlib import Path

from sapper_engine.errors import SapperError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, limit: int = 1 << 20) -> str:
    """A file, or stdin for `-`, with plain line ends and without a byte order mark."""
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if str(path) == "-" else path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise SapperError(f"{path} is larger than {limit >> 20} MiB")
        return data.decode(_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise SapperError(f"can't read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SapperError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8") from None


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Our formats begin with an ASCII character, which gives unmarked UTF-16 away.
    if data[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if data[:1] == b"\0" else "utf-8-sig"
