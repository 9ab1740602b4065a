"""Files of a Redis that lie in a data folder, but not where Redis looks. It would start empty beside them."""

from pathlib import Path

from sapper_engine.errors import SapperError
from sapper_server.store.private.watchdog import MANIFEST

_DEPTH = 3


def refuse_strays(folder: Path) -> None:
    """For a store with no wallets. Beside any other, they are only an operator's copies."""
    try:
        strays = _strays(folder)
    except OSError as error:
        raise SapperError(
            f"can't use {folder} for data ({error.strerror}): give another --data-dir"
        ) from None
    if not strays:
        return
    advice = (
        f"if it is a backup, put all its files, with the manifest, directly in {folder / 'appendonlydir'}"
        if strays[0].suffix == ".aof"
        else "Sapper reads only Redis's log, so serve a snapshot from a Redis of your own, with --redis"
    )
    raise SapperError(
        f"{strays[0]} would not be loaded, and the store would be empty: {advice}. "
        "To begin without it, move it out of the data folder"
    )


def _strays(folder: Path) -> list[Path]:
    manifest = folder / MANIFEST
    loaded = manifest.read_text(errors="replace").split() if manifest.exists() else []
    patterns = [f"{'*/' * depth}*.{suffix}" for suffix in ("aof", "rdb") for depth in range(_DEPTH)]
    found = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    unloaded = [path for path in found if path.parent != manifest.parent or path.name not in loaded]
    return [path for path in unloaded if path.is_file() and path.stat().st_size]
