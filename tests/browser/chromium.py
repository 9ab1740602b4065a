"""Finds the browser for these tests, or installs one. `make test` runs this first, as a script."""

import os
import shutil
import subprocess
import sys

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find():
    """The browser's path, or None for Playwright's own."""
    if wanted := os.environ.get("SAPPER_BROWSER"):
        return shutil.which(wanted) or sys.exit(f"SAPPER_BROWSER is {wanted}, which is not a program")
    return next(filter(None, map(shutil.which, _NAMES)), None)


if __name__ == "__main__" and find() is None:
    install = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    if subprocess.run(install).returncode:
        sys.exit("The browser tests need Chromium or Chrome: install one, or name it in SAPPER_BROWSER.")
