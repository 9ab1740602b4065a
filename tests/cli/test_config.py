"""`--config` given a pipe, which can be read only once."""

import os

import pytest

from tests.cli.in_process import sapper


@pytest.fixture
def piped():
    reading, writing = os.pipe()
    os.write(writing, b"[server]\nport = 1\n[games.classic]\nrake = 0.02\n")
    os.close(writing)
    yield f"/dev/fd/{reading}"
    os.close(reading)


def test_serve_takes_all_its_settings_from_a_pipe(piped, monkeypatch):
    served = []
    monkeypatch.setattr("sapper_server.serve.serve", lambda *arguments: served.extend(arguments))
    assert sapper("serve", "--config", piped).code == 0
    settings, games, _ = served
    assert (settings.port, games["classic"].settings["rake"]) == (1, "0.02")


def test_bots_refuse_a_pipe_that_their_server_could_not_read(piped):
    assert sapper("bots", "--config", piped).refused("must be a file")
