"""What `--key` names."""

import json
import re
from pathlib import Path

from sapper.loading.text_files import read_text
from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol.receipts import thumbprint_of

_THUMBPRINT = re.compile(r"[A-Za-z0-9_-]{43}")


def read_keys(given: list[str]) -> frozenset[str]:
    """The thumbprints of all keys that are named, each by its own or by a JWKS file."""
    return frozenset(thumbprint for each in given for thumbprint in _thumbprints(each.strip()))


def _thumbprints(given: str) -> list[str]:
    if _THUMBPRINT.fullmatch(given):
        return [given]
    if not Path(given).exists():
        raise SapperError(f"--key: there is no file {quoted(given)}, and a thumbprint has 43 characters")
    try:
        document = json.loads(read_text(Path(given)))
        # From the keys themselves, since a `kid` is only a label.
        return [thumbprint_of(key) for key in document.get("keys") or [document]]
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise SapperError(f"{given} is not a set of Ed25519 keys, as /.well-known/jwks.json has") from None
