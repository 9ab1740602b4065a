"""The command line, for a child that must not outlive its parent: it ends when its input is closed."""

import os
import signal
import sys
import threading

from sapper.commands.app import main


def _watch_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_watch_parent, daemon=True).start()
    main()
