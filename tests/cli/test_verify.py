import csv
import gzip
import hashlib
import io
import json
import re
import resource
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import pytest

from sapper import Round
from sapper.commands.bots.log import round_log
from sapper_bots.runner.scoreboard import PassedRound
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.draw import table_seed, words
from tests.cli.in_process import sapper
from tests.engine.oracle import VECTORS
from tests.engine.play import find_record, play, record_of, rules_of

ROUNDS = [
    find_record(rules_of(name), parse_policy("2"), "banked")
    for name in ("pattern", "classic", "ladder", "cascade")
]
LINES = "\n\n".join(map(json.dumps, ROUNDS)) + "\n\n"
PENDING = {key: value for key, value in ROUNDS[0].items() if key not in ("proof", "mines")}


@pytest.fixture
def verify(tmp_path):
    def run(content, *flags, encoding="utf-8"):
        path = tmp_path / "rounds.json"
        path.write_bytes(
            (content if isinstance(content, str) else json.dumps(content, indent=1)).encode(encoding)
        )
        return sapper("verify", path, *flags)

    return run


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (ROUNDS[0], 1),
        (ROUNDS, 4),
        ({"id": 1, "ok": True, "rounds": ROUNDS}, 4),
        ({"reason": "evidence", "round": ROUNDS[1]}, 1),
        ([{"rounds": ROUNDS}, {"rounds": []}], 4),
        (LINES, 4),
    ],
    ids=["round", "list", "history", "evidence", "pages", "lines"],
)
def test_every_way_to_save_rounds(verify, content, count):
    result = verify(content, "--json")
    assert (result.code, result.json()["verdict"]) == (0, "pass")
    assert [entry["verdict"] for entry in result.json()["rounds"]] == ["pass"] * count


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_from_a_windows_editor(verify, encoding):
    assert verify(LINES.replace("\n", "\r\n"), encoding=encoding) == verify(LINES)


def test_rounds_from_stdin():
    done = subprocess.run(
        [sys.executable, "-m", "sapper", "verify"], input=LINES, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout[:24]) == (0, "4 of 4 rounds verified: ")


def test_one_wrong_micro_fails_and_names_the_round(verify):
    short = ROUNDS[1] | {"id": "\x1b[2J", "payout": ROUNDS[1]["payout"] - 1}
    result = verify([ROUNDS[0], short])
    assert result.code == 1
    assert result.out.startswith(r"fail: round 2 (id '\x1b[2J'): payout: the rules pay")
    assert "1 of 2 rounds verified" in result.out
    assert verify([short], "--json").json()["rounds"][0]["differs"] == "payout"


def test_unusual_settings_are_pointed_out(verify):
    mean = find_record(rules_of("pattern", settings={"rtp": "0.5"}), parse_policy("2"), "banked")
    assert "settings" not in verify(ROUNDS).out
    assert "1 of them under other settings than the default: pattern rtp=0.5" in verify([*ROUNDS, mean]).out


def test_the_clients_typed_rounds_can_be_saved_as_they_are(verify):
    assert verify(msgspec.json.encode(msgspec.convert(ROUNDS, list[Round])).decode()).code == 0


def test_a_board_still_in_play_is_neither_a_pass_nor_a_failure(verify):
    result = verify([PENDING, ROUNDS[0]])
    assert (result.code, result.out[:16]) == (0, "pending: round 1")
    assert "NOT CHECKED: 1 round" in result.out
    assert verify([PENDING]).refused("no proof yet")
    assert verify([PENDING, ROUNDS[0]], "--strict").code == verify([PENDING], "--strict").code == 1
    assert verify(ROUNDS, "--strict").code == 0


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"payout": 10**9}, "payout"),
        ({"status": "voided"}, "payout"),
        ({"status": "open"}, "payout"),
        ({"support": 1}, "moves"),
        ({"revealed": [0, 0]}, "moves"),
        ({"status": "lost", "payout": 0}, "proof"),
        ({"status": "withdrawn", "payout": PENDING["stake"]}, "proof"),
        ({"revealed": list(range(13)), "support": 1, "payout": 503_040_000}, "proof"),
        ({"game": "ladder", "options": {}, "settings": {}}, "proof"),
    ],
)
def test_a_round_that_no_table_could_be_holding_is_not_pending(verify, change, part):
    result = verify([ROUNDS[1], PENDING | change], "--json")
    assert (result.code, result.json()["rounds"][1]["differs"]) == (1, part)


def played_on(client_seed, identity, stake=1_000_000):
    played = play(rules_of("pattern", stake), parse_policy("1"), words("seed", client_seed))
    return record_of(played, "seed", client_seed) | {"id": identity}


@pytest.mark.parametrize(
    ("rounds", "verified", "remark"),
    [
        ([ROUNDS[0]] * 3, 1, "it is round 1 again"),
        ([ROUNDS[0], ROUNDS[0] | {"id": "other"}], 1, "it has the seeds of round 1"),
        ([ROUNDS[0], ROUNDS[1] | {"id": ROUNDS[0]["id"]}], 2, "the same id, but is another round"),
        ([played_on("a", "one"), played_on("b", "two")], 2, "the same server seed"),
        ([played_on("", "one")], 1, "client seed is empty"),
        ([played_on(table_seed(["", ""]), "one")], 1, "client seed is empty"),
    ],
)
def test_what_comes_twice_or_proves_nothing_is_pointed_out(verify, rounds, verified, remark):
    result = verify(rounds)
    assert (result.code, remark in result.out) == (0, True)
    assert f"\n{verified} of {len(rounds)} round" in result.out
    assert verify(rounds, "--json").json()["verified"] == verified
    assert verify(rounds, "--strict").code == 1


def test_the_seats_of_one_table_share_their_seeds(verify):
    seats = [played_on(table_seed(["a", "b"]), identity) for identity in ("one", "two")]
    assert verify(seats, "--strict").code == 0


def test_documents_and_lines_that_span_many_reads(verify, monkeypatch):
    monkeypatch.setattr("sapper.commands.verify.reader._PIECE", 7)
    pretty = json.dumps(ROUNDS[:2], indent=1)
    assert verify(pretty + json.dumps(ROUNDS[2]) + json.dumps(ROUNDS[3], indent=1)) == verify(ROUNDS)
    broken = pretty.replace("},", "}", 1)
    assert verify(f"{LINES}{broken}").refused("is not JSON, JSON Lines or a CSV log")


@pytest.mark.parametrize("piece", [7, 1 << 16])
def test_a_torn_line_anywhere_costs_only_itself(verify, monkeypatch, piece):
    monkeypatch.setattr("sapper.commands.verify.reader._PIECE", piece)
    lines = [json.dumps(each) for each in ROUNDS[:3]]
    for place in range(4):
        for length in range(1, len(lines[0]), 71):
            text = "\n".join([*lines[:place], lines[0][:length], *lines[place:]])
            found = verify(text, "--json").json()
            assert (found["verified"], found["torn_lines"], found["verdict"]) == (3, [place + 1], "pass")
    assert verify(text, "--strict").code == 1


def test_a_log_that_was_gzipped_or_went_through_pandas(verify, tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(LINES.encode()))
    assert sapper("verify", tmp_path / "log.gz") == verify(LINES)
    assert verify(re.sub(r"(: \d+)([,}])", r"\1.0\2", LINES)) == verify(LINES)


def test_the_bots_csv_log_as_it_is_and_as_a_spreadsheet_saves_it(verify, tmp_path):
    log = tmp_path / "log.csv"
    for saved in ROUNDS:
        with round_log(log, SimpleNamespace(rows=[(rules_of(saved["game"]), parse_policy("2"))])) as write:
            write(PassedRound("wallet", saved, 0, 0, []))
    assert sapper("verify", log) == verify(LINES)
    rows = list(csv.reader(log.open(newline="")))
    rows[1][rows[0].index("stake")] = "1,000,000"
    rows[0][rows[0].index("server_seed")] = "Server Seed"
    text = io.StringIO()
    csv.writer(text, delimiter=";", quoting=csv.QUOTE_ALL).writerows([["My rounds"], [], *rows, [""] * 5])
    assert verify(text.getvalue(), encoding="utf-16") == verify(LINES)
    rows[2][rows[0].index("payout")] = "1"
    csv.writer(text := io.StringIO()).writerows([*rows, rows[1][:4]])
    found = verify(text.getvalue(), "--json").json()
    assert (found["rounds"][1]["differs"], found["verified"], found["torn_lines"]) == ("payout", 3, [6])
    assert verify("id,game,server_seed\n1,dice,abc\n").refused("without what a check needs: options")


def test_rounds_that_were_cut_short_are_counted_with_what_banking_would_have_paid(verify):
    forfeit = ROUNDS[0] | {"status": "forfeited", "payout": 0}
    found = verify([forfeit, ROUNDS[1]], "--json").json()["cut_short"]
    assert found == {"rounds": 1, "paid": 0, "banking_would_have_paid": ROUNDS[0]["payout"]}
    assert "CUT SHORT: 1 round forfeited or voided, paying 0" in verify(forfeit).out
    assert "CUT SHORT" not in verify(ROUNDS).out


def test_settings_that_change_back_and_forth_are_suspect(verify):
    def roll(number, rtp):
        played = play(rules_of("dice", settings={"rtp": rtp}), parse_policy("1"), words(f"{number}", "mine"))
        return record_of(played, f"{number}", "mine")

    assert verify([roll(1, "0.99"), roll(2, "0.5"), roll(3, "0.5")], "--strict").code == 0
    assert verify([roll(1, "0.99"), roll(2, "0.5"), roll(3, "0.99")], "--strict").code == 1


def test_memory_follows_the_file_and_running_out_is_one_line(tmp_path):
    # The limit is set once all is imported, so that it doesn't depend on the machine's libraries.
    script = (
        "import psutil, resource, sapper.commands.app, sapper.loading.games, sapper.commands.verify.saved;"
        f"resource.setrlimit({resource.RLIMIT_AS}, (psutil.Process().memory_info().vms + (40 << 20),) * 2);"
        "sapper.commands.app.main()"
    )
    padded = json.dumps(ROUNDS[1] | {"note": "x" * 100_000})
    for text, code in (("\n".join([padded] * 600), 0), (f"[{','.join([padded] * 600)}]", 2)):
        (tmp_path / "big.json").write_text(text)
        command = [sys.executable, "-c", script, "verify", tmp_path / "big.json"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (code, "sapper: out of memory\n" * bool(code))


def test_a_commitment_is_checked_and_another_sites_scheme_is_named():
    seed = "ab" * 32
    flags = ("verify", "--game", "classic", "--server-seed", seed, "--client-seed", "a", "--commitment")
    ours = sapper(*flags, hashlib.sha256(seed.encode()).hexdigest().upper())
    assert (ours.code, ours.out.count("*"), "HMAC-SHA256" in ours.out) == (0, 3, True)
    assert sapper(*flags, hashlib.sha256(bytes.fromhex(seed)).hexdigest()).refused("decoded from hex")
    wrong = sapper(*flags, "0" * 64)
    assert (wrong.code, "mines" in wrong.out) == (1, False)
    assert sapper(*flags, "abc").refused("64 hex digits")


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("", "holds no rounds"),
        ({"rounds": []}, "holds no rounds"),
        (LINES[:99], "line 1"),
        ("[" * 100_000, "not a round"),
        ("9" * 5000, "not a round"),
        ({"okay": False}, "not a round"),
        ([ROUNDS[0], ROUNDS[0] | {"stake": "1"}], "round 2"),
        (ROUNDS[0] | {"game": "poker\n"}, "no game"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_checked_gets_one_line(verify, content, hint):
    assert verify(content).refused(hint)


@pytest.mark.parametrize("game", ["pattern", "classic"])
def test_a_board_from_its_seeds(game):
    for vector in VECTORS[game]:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in vector.items() if key != "board"]
        assert sapper("verify", "--game", game, *flags, "--json").json() == {"mines": vector["board"]}
        assert sapper("verify", "--game", game, *flags).out.count("*") == vector["mines"]


def test_a_climb_from_its_seeds():
    for vector in VECTORS["ladder"]:
        seeds = ["--server-seed", vector["server_seed"], "--client-seed", vector["client_seed"]]
        drawn = sapper("verify", "--game", "ladder", "--stake", "1.10", *seeds, "--json").json()
        assert drawn["steps"] == [{"step": n, **step} for n, step in enumerate(vector["steps"], 1)]
        assert drawn["status"] == vector["status"]


def test_a_pasted_seed_is_used_as_given_with_a_warning():
    seed = VECTORS["words"][0]["server_seed"]
    assert not sapper("verify", "--server-seed", seed, "--client-seed", "ABC").err
    assert "no --client-seed" in sapper("verify", "--server-seed", seed).err
    assert (
        "has spaces around it and is in capitals" in sapper("verify", "--server-seed", f" {seed.upper()}").err
    )


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["missing.json"], "can't read"),
        (["rounds.json", "--server-seed", "a"], "not both"),
        (["rounds.json", "--game", "ladder"], "not both"),
        (["--client-seed", "a"], "--server-seed"),
        (["--server-seed", "a", "--nonce", "-1"], "0 or more"),
        (["--server-seed", "\udcff"], "Unicode"),
        (["--server-seed", "a", "--game", "ladder", "--client-seed", "\udcff"], "Unicode"),
    ],
)
def test_bad_flags_get_one_line(flags, hint):
    assert sapper("verify", *flags).refused(hint)
