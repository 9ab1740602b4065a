"""`--log` adds to whatever file it finds, and `sapper verify` reads all of it."""

import csv
import gzip
import io
import json

import pytest

from sapper import SapperError
from sapper.commands.line_file import LineFile
from tests.bots.tools import sapper


async def log_to(server, path, *flags):
    result = await sapper("bots", "--url", server.url, "--connections", 1, "--log", path, *flags)
    assert result.exit_code == 0, result.exception


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
def test_a_line_is_added_on_its_own_and_in_the_files_encoding(tmp_path, encoding, ending):
    (path := tmp_path / "log").write_bytes(f'{{"a": "é"}}\n{{"torn{ending}'.encode(encoding))
    with LineFile(path, "the log") as file:
        file.add('{"b": "ü"}')
    assert path.read_bytes().decode(encoding).splitlines() == ['{"a": "é"}', '{"torn', '{"b": "ü"}']


def test_a_character_that_was_cut_in_half_spoils_no_later_line(tmp_path):
    (path := tmp_path / "log").write_bytes("one\ntwo".encode("utf-16")[:-1])
    with LineFile(path, "the log") as file:
        file.add("three")
    assert path.read_bytes().decode("utf-16").splitlines()[::2] == ["one", "three"]


def test_a_compressed_file_is_left_alone(tmp_path):
    (path := tmp_path / "log").write_bytes(packed := gzip.compress(b"{}\n"))
    with pytest.raises(SapperError, match="it is compressed"), LineFile(path, "the log"):
        pass
    assert path.read_bytes() == packed


@pytest.mark.parametrize("name", ["rounds.jsonl", "rounds.csv"])
async def test_every_round_of_a_log_verifies(server, tmp_path, name):
    for game, policy, rounds in (("pattern", "2", 200), ("ladder", "2x", 8), ("blackjack", "order=2:end", 8)):
        await log_to(server, tmp_path / name, "--game", game, "--policy", policy, "--rounds", rounds)
    result = await sapper("verify", tmp_path / name, "--strict")
    assert (result.exit_code, "216 of 216" in result.stdout) == (0, True), result.output


async def test_a_table_that_lacks_columns_gains_them(server, tmp_path):
    (path := tmp_path / "rounds.csv").write_bytes("note,server_seed,id\r\nmine,abc,1\r\n".encode("utf-16"))
    await log_to(server, path, "--policy", "first:2", "--rounds", 1)
    old, new = csv.DictReader(io.StringIO(path.read_bytes().decode("utf-16")))
    assert (old["note"], old["server_seed"], old["moves"], new["note"]) == ("mine", "abc", None, "")
    assert json.loads(new["moves"].removeprefix("'")) in ([0], [0, 1])
