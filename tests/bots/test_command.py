"""`sapper bots` as a user runs it."""

import json
import os
import re
import signal
import socket

import pytest

from sapper import SapperError
from sapper.commands.known_servers import KnownServer
from sapper_engine.games.mines.classic import Classic
from sapper_engine.rules.variant import Variant
from tests.bots.tools import launch, sapper, stingy, until

# It banks at once, so no verdict depends on luck.
CERTAIN = ("--game", "classic", "--policy", "first:0")


async def test_the_reference_table(server, fixed_seeds):
    result = await sapper("bots", "--url", server.http_url, "--rounds", 30, "--connections", 1, "--json")
    data = json.loads(result.stdout)
    assert (result.exit_code, data["verdict"], data["verified"]) == (0, "pass", 210)
    multipliers = [1.192037, 1.927356, 503.04, 1.319196, 275.712, 1.498245, 802.56]
    assert [row["mean_win"] for row in data["rows"]] == pytest.approx(multipliers, abs=1e-6)
    assert all(row["exact_rtp"] == pytest.approx(0.96, abs=1e-6) for row in data["rows"])


async def test_the_exact_value_follows_the_servers_settings(make_server, fixed_seeds, tmp_path):
    server = await make_server(games={"classic": Variant(Classic, {"rake": "0.1"})})
    flags = ("--game", "classic", "--policy", "first:2", "--rounds", 20, "--connections", 1)
    result = await sapper("bots", "--url", server.url, *flags, "--out", tmp_path)
    assert (result.exit_code, "81.00%" in result.stdout) == (0, True)
    assert json.loads((tmp_path / "report.json").read_text())["rows"][0]["rounds"] == 20


async def test_a_foul_exits_with_1_and_leaves_evidence_that_verify_reads(meddler, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = await sapper(
        "bots", "--url", await meddler(stingy), "--policy", "first:1", "--connections", 1, "--json"
    )
    data = json.loads(result.stdout)
    assert (result.exit_code, data["verdict"]) == (1, "fail")
    verified = await sapper("verify", data["evidence"])
    assert (verified.exit_code, "1192037" in verified.stdout) == (1, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--mines", 13], "mines must be 1 to 12"),
        (["--policy", "frist:3"], "no picker 'frist'"),
        (["--game", "chess"], "no game 'chess'"),
        (["--stake", 1001], "1000 coins at most"),
        (["--min-rtp", 95], "a share from 0 to 1"),
        (["--max-faults", "few"], "a share from 0 to 1"),
        (["--seats", 9], "--seats is 2 to 8"),
        (["--seats", 2, "--game", "blackjack"], "can't be played at a table"),
        (["--connections", "1M"], "20,000 at most"),
        (["--url", "ftp://nowhere"], "not a server's address"),
    ],
)
async def test_bad_flags_get_one_line(flags, message):
    error = (await sapper("bots", *flags)).exception
    assert isinstance(error, SapperError)
    assert message in str(error)


async def test_a_server_that_is_not_there_or_refuses_the_stake(make_server):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        result = await sapper("bots", "--url", f"127.0.0.1:{bound.getsockname()[1]}")
    assert "can't reach" in str(result.exception)
    server = await make_server(games={"classic": Variant(Classic, max_stake=10**6)})
    result = await sapper("bots", "--url", server.url, *CERTAIN, "--stake", 2, "--connections", 1)
    assert "stake is 0.01 to 1 coins" in str(result.exception)


async def test_processes_share_the_rounds_on_a_throwaway_server(tmp_path):
    (tmp_path / "idle.py").write_text("import sapper\nclass Idle:\n def move(self, view): return sapper.BANK")
    flags = ("--policy", "idle.py", "--rounds", "101", "--processes", "2", "--connections", "2", "--json")
    process = await launch("bots", *CERTAIN, *flags, cwd=tmp_path)
    output, errors = await process.communicate()
    assert (process.returncode, errors) == (0, b"")
    assert [(row["rounds"], row["measured_rtp"]) for row in json.loads(output)["rows"]] == [(101, 1)] * 2


@pytest.mark.parametrize("processes", ["1", "2"])
async def test_ctrl_c_reports_what_was_measured(meddler, processes):
    frames = []
    url = await meddler(before=frames.append)
    flags = ("--url", url, "--rounds", "1e9", "--connections", "2", "--processes", processes, "--json")
    process = await launch("bots", *CERTAIN, *flags, start_new_session=True)
    try:
        await until(lambda: len(frames) > 20)
    finally:
        os.killpg(process.pid, signal.SIGINT)
    output, errors = await process.communicate()
    data = json.loads(output)
    assert (process.returncode, errors, data["interrupted"]) == (0, b"", True)
    assert data["rows"][0]["rounds"] == sum(
        frame[0].get("rounds", 1) for frame in frames if "client_seed" in frame[0]
    )


async def test_the_report_is_one_table_and_three_sentences(server, fixed_seeds):
    flags = (
        "--url",
        server.url,
        "--policy",
        "first:1",
        "--policy",
        "first:end",
        "--rounds",
        400,
        "--connections",
        2,
    )
    brief, detailed = [(await sapper("bots", *flags, *more)).stdout for more in ((), ("--details",))]
    _, table, sentences, verdict = brief.strip().split("\n\n")
    assert re.search(r"^first:1 +mines=3 +400 +0 +[\d.]+% +[\d.–]+% +96.00% +[\d.]+%", table, re.MULTILINE)
    assert re.search(r"^first:end .* too few", table, re.MULTILINE)
    said = re.split(r"\. (?=[A-Z])", " ".join(sentences.split()))
    assert re.fullmatch(
        r"In 800 rounds the rules owed [\d,]+\.\d{6} coins, and the server paid exactly that", said[0]
    )
    assert (len(said), "is luck" in said[1], verdict) == (3, True, "Verdict: pass")
    assert max(map(len, brief.splitlines())) <= 80
    assert ("95% interval" in brief, "95% interval" in detailed, "move by move" in detailed) == (
        False,
        True,
        True,
    )


async def test_a_key_that_has_changed_since_the_last_run_is_pointed_out(server):
    KnownServer(server.url).keep_key("an-earlier-key")
    flags = "--url", server.http_url, *CERTAIN, "--rounds", 1, "--json"
    first, second = [json.loads((await sapper("bots", *flags)).stdout) for _ in range(2)]
    assert f"has changed from an-earlier-key to {first['key']}" in first["notices"][0]
    assert (first["verdict"], second["notices"]) == ("pass", [])
