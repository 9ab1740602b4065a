"""Finds the browsers for these tests. `make test` runs this first, as a script, to say what is missing."""

import os
import shutil
import subprocess
import sys

# The headless shell opens no browser window for each profile, so it takes far less time.
_CHROMIUMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
_FIREFOXES = ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
NO_FIREFOX = "One browser test needs Firefox on the PATH. On Debian: apt-get install firefox-esr"
NO_WEBKIT = "One browser test needs WebKitGTK. On Debian: apt-get install webkit2gtk-driver xvfb"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The pages of a profile share one process, which outlives them.
    "--disable-site-isolation-trials",
    "--renderer-process-limit=1",
]


def _first(names):
    return next(filter(None, map(shutil.which, names)), None)


def chromium():
    """The browser's path, or None for Playwright's own."""
    if wanted := os.environ.get("SAPPER_BROWSER"):
        return shutil.which(wanted) or sys.exit(f"SAPPER_BROWSER is {wanted}, which is not a program")
    return _first(_CHROMIUMS)


def firefox():
    """Its path. Without one, CI fails, and elsewhere the test is left out."""
    found = _first(_FIREFOXES)
    if not found and os.environ.get("CI"):
        sys.exit(NO_FIREFOX)
    return found


def has_webkit():
    """It has no headless mode, so it also needs a display of its own."""
    return all(map(shutil.which, ("WebKitWebDriver", "Xvfb")))


if __name__ == "__main__":
    install = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    if chromium() is None and subprocess.run(install).returncode:
        sys.exit("The browser tests need Chromium or Chrome: install one, or name it in SAPPER_BROWSER.")
    for found, advice in ((firefox(), NO_FIREFOX), (has_webkit(), NO_WEBKIT)):
        if not found:
            print(f"{advice}\nThat test will be skipped.", file=sys.stderr)
