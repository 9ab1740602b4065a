"""What the private Redis says. It comes through a pipe, since it matters most when the disk is full."""

import re
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sapper_server.monitoring import log
from sapper_server.monitoring.shared_value import SharedValue
from sapper_server.store.private.watchdog import EXITED

_KEPT_LINES = 500
# For this long, an exit is taken to be why connections fail.
_RECENT_SECONDS = 5
_GREETING = re.compile("WARNING|oO0Oo|version=|Configuration loaded|Server initialized")


class RedisOutput:
    """Make it before forking, and every worker can ask why Redis exited."""

    def __init__(self) -> None:
        self.has_exited = threading.Event()
        self._last_exit = SharedValue()

    def follow(self, lines: Iterable[str], copy: Path) -> None:
        """Read to the end, and keep the last lines in a file as far as the disk allows."""
        kept, last_words = deque[str](maxlen=_KEPT_LINES), deque[str](maxlen=3)
        for line in lines:
            kept.append(line)
            with suppress(OSError):
                copy.write_text("".join(kept), encoding="utf-8")
            # Without the process id and the date that begin each line.
            said = line.split(" # ", 1)[-1].strip()
            if line.startswith(EXITED):
                self._note_exit(int(line.removeprefix(EXITED)), " ".join(last_words))
                last_words.clear()
            elif "Truncating the AOF" in said:
                log.warning(
                    "the store's log ended in half a write, which was dropped", store=str(copy.parent)
                )
            elif said and not _GREETING.search(said):
                last_words.append(said[:500])
        self.has_exited.set()

    def exit_reason(self) -> str:
        """Empty unless Redis has just exited."""
        at, _, reason = self._last_exit.get().decode().partition(" ")
        return reason if at and time.monotonic() - float(at) < _RECENT_SECONDS else ""

    def _note_exit(self, status: int, last_words: str) -> None:
        reason = f"it got signal {-status}" if status < 0 else last_words or f"it exited with status {status}"
        self._last_exit.put(f"{time.monotonic()} {reason}".encode())
        self.has_exited.set()
