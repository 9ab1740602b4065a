"""This machine's own server, for commands and tests that were given no address."""

import os
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from sapper.loading.config import load_settings
from sapper_engine.errors import SapperError

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}


def local_url(config: Path | None) -> str:
    """Where it is, going by the settings."""
    settings = load_settings(config)
    host = _EVERYWHERE.get(settings.host, settings.host)
    bracketed = f"[{host}]" if ":" in host else host
    return f"{'wss' if settings.tls_cert else 'ws'}://{bracketed}:{settings.port}/ws"


class LocalServer:
    """`sapper serve` on loopback, for as long as the `with` block or this process lasts.

    It is a throwaway, on a free port and with a Redis that keeps nothing, unless it is `lasting`: then
    it uses the port and the store that the settings name. `flags` and `env` are passed on.
    """

    def __init__(
        self,
        *flags: str,
        config: Path | None = None,
        lasting: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        if config and not config.is_file():
            raise SapperError(f"--config must be a file, for the server to read too, and {config} is not")
        throwaway = {
            "SAPPER_HOST": "127.0.0.1",
            "SAPPER_PORT": "0",
            "SAPPER_REDIS": "",
            "SAPPER_TLS_CERT": "",
            "SAPPER_TLS_KEY": "",
            "SAPPER_SIGNING_KEY": "",
            "SAPPER_REPLICAS": "",
            "SAPPER_DURABLE": "true" if "--data-dir" in flags else "false",
            "SAPPER_LIMITS_EXEMPT_LOOPBACK": "true",
        }
        self._env = {**os.environ, **({} if lasting else throwaway), **(env or {})}
        self._flags = [*flags, *(["--config", str(config.resolve())] if config else [])]
        # The end of what the server has logged.
        self.log: deque[str] = deque(maxlen=1000)

    def __enter__(self) -> Self:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sapper.commands.tethered", "serve", *self._flags],
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # Out of reach of Ctrl-C, so that the caller can finish its rounds first.
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        try:
            assert self.process.stdout
            ready = re.search(r"play at (\S+) and connect bots to (\S+)", self.process.stdout.readline())
            if ready is None:
                self._reader.join(10)
                raise SapperError(f"the server did not start: {self._last_words()}")
        except BaseException:
            self.__exit__()
            raise
        self.http_url: str = ready[1]
        self.url: str = ready[2]
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._reader.join(5)
        for pipe in (self.process.stdin, self.process.stdout):
            assert pipe
            pipe.close()

    def _last_words(self) -> str:
        """A complaint may have several lines."""
        _, is_complaint, words = "".join(["\n", *self.log]).rpartition("\nsapper: ")
        return (words if is_complaint else self.log[-1] if self.log else "it gave no reason").strip()

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.log.append(line)
                if line.startswith("No Redis found"):
                    print(line, end="", file=sys.stderr)
