"""`sapper audit`, as a user runs it."""

import csv
import hashlib
import json
import re
import shlex
import signal
from pathlib import Path

import pytest

import sapper_engine
from sapper.commands.audit import trial
from sapper.commands.audit.trial import PlayedStream
from sapper_engine.games.mines import kernels, pattern
from tests.cli.in_process import sapper

RELEASED = Path(__file__).parents[1] / "release/audits/pattern.json"
SMALL = ("--mines", 12, "--rounds", "20k", "--deals", 2000, "--json")
# The published audit, at a stake of 10: the share paid in percent, and the mean win in coins.
PAID = [88.141, 77.540, 66.831, 55.371, 46.141, 37.270, 29.818, 23.637, 18.639, 14.685, 11.819, 9.699]
MEAN_WIN = [11.005, 12.510, 14.514, 17.519, 21.024, 26.029, 32.534, 41.039, 52.044, 66.049, 82.053, 100.0]


def audit(*arguments, code=0):
    result = sapper("audit", *arguments)
    assert result.code == code, result.err
    return result


def saved(tmp_path, report):
    path = tmp_path / "report.json"
    path.write_text(json.dumps(report))
    return path


def test_a_whole_ladder_audit(tmp_path):
    command = "--game ladder --stake 10 --streams 3 --rounds 2e6 --deals 2k --seed NAME"
    out = audit(*command.split(), "--out", tmp_path).out
    assert max(map(len, out.splitlines())) <= 80
    assert all(phrase in " ".join(out.split()) for phrase in ("correlated", "not a certification"))

    report = json.loads((tmp_path / "report.json").read_text())
    rows, counts, cross = report["rows"], report["counts"], report["checks"]["cross_check"]
    assert (report["verdict"], round(report["z"], 5)) == ("pass", 3.19695)
    assert [row["base_target"] for row in rows[::5]] == [1.1, 2.6, 8.2]
    assert [100 * row["measured_win_chance"] for row in rows] == pytest.approx(PAID, abs=0.08)
    assert [10 * row["measured_mean_win"] for row in rows] == pytest.approx(MEAN_WIN, abs=0.004)
    for place, row in enumerate(rows):
        each = [stream["rows"][place] for stream in report["streams"]]
        assert len({own["measured_rtp"] for own in each}) == 3
        assert row["measured_rtp"] == pytest.approx(sum(own["measured_rtp"] for own in each) / 3)
        (low, high), (wide_low, wide_high) = each[0]["interval"], each[0]["simultaneous_interval"]
        assert (wide_high - wide_low) / (high - low) == pytest.approx(3.19695 / 1.95996, rel=1e-3)
    assert counts["rain"]["rate"] == pytest.approx(0.007, rel=0.01)
    assert counts["largest_win"] == 10
    assert cross["scripted"] >= 2 * cross["edges"] > 2 * 3_000
    exact = report["checks"]["exact"]
    assert (len(exact["stakes"]), len(exact["rows"]), len(exact["bounds"])) == (5, 60, 5)
    assert all(0.97 <= found["worst_rtp"] < found["best_rtp"] <= 0.97000001 for found in exact["bounds"])

    record = report["reproduce"]
    assert record["streams"][1]["key"] == hashlib.sha256(b"NAME/stream-2").hexdigest()
    source = (Path(sapper_engine.__file__).parent / "rules/draw.py").read_text("utf-8")
    assert record["sources"]["rules/draw.py"] == hashlib.sha256(source.encode()).hexdigest()
    assert len(list(csv.DictReader((tmp_path / "streams.csv").read_text().splitlines()))) == 36
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 4


def test_the_reference_table_of_pattern():
    rows = audit("--rounds", "100k", "--deals", 1000, "--states", 1000, "--json").json()["rows"]
    prizes = [1.192037, 1.927356, 503.04, 1.319196, 275.712, 1.498245, 802.56]
    for name in ("largest_win", "measured_largest_win", "base_target"):
        assert [row[name] for row in rows] == prizes
    # 3 mines run out of safe cells; with 5, the next reveal would pass 1,000×.
    assert (rows[2]["caps_reached"], rows[6]["caps_reached"]) == (
        0,
        round(rows[6]["measured_win_chance"] * 300_000),
    )


def test_a_field_that_odds_gives_means_the_same_in_an_audit():
    odds, report = sapper("odds", "--mines", 12, "--bounds", "--json").json(), audit(*SMALL).json()
    for exact, row in zip(odds["rows"], report["rows"], strict=True):
        assert exact.items() <= row.items()
    assert odds["bounds"][0].items() <= report["checks"]["exact"]["bounds"][0].items()


def test_figures_depend_on_the_seed_and_not_on_cores_or_other_rows(monkeypatch):
    def rows(cores, *more):
        monkeypatch.setattr(trial.os, "cpu_count", lambda: cores)
        streams = audit(*SMALL, "--policy", "random:2", *more).json()["streams"]
        return [stream["rows"][0]["measured_rtp"] for stream in streams]

    assert rows(1) == rows(3, "--policy", "random:1") != rows(1, "--seed", "another")


def test_the_recorded_command_and_check_repeat_a_run_under_its_own_settings(tmp_path):
    config = tmp_path / "my game.toml"
    config.write_text('[games.classic]\nrake = 0.01\nrake_per = "round"\n')
    report = audit(*SMALL, "--game", "classic", "--config", config, "--seed", "it's mine").json()
    assert [row["exact_rtp"] for row in report["rows"]] == pytest.approx([0.99] * 3, abs=1e-6)
    assert audit(*shlex.split(report["reproduce"]["command"])[2:], "--json").json()["rows"] == report["rows"]
    config.unlink()
    assert audit("--check", saved(tmp_path, report), "--json").json()["reproduced"]


def test_check_names_a_figure_that_was_changed(tmp_path):
    report = audit(*SMALL).json()
    report["streams"][1]["rows"][0]["measured_rtp"] += 1e-7
    found = audit("--check", saved(tmp_path, report), "--json", code=1).json()
    assert [item["field"] for item in found["differences"]] == ["streams[1].rows[0].measured_rtp"]


def test_a_biased_simulator_fails_the_returns_and_the_cross_check(monkeypatch):
    deal = kernels.deal_listed
    monkeypatch.setattr(
        kernels, "deal_listed", lambda words, done, out, listed: deal(words, done, out, listed[1:])
    )
    report = audit(*SMALL, code=1).json()
    assert report["rows"][0]["verdict"] == report["checks"]["cross_check"]["verdict"] == "fail"


def test_a_fault_in_the_live_draw_alone_fails_the_audit(monkeypatch):
    monkeypatch.setattr("sapper_engine.simulation.live_draw.words", lambda *seeds: iter([1 << 30]))
    report = audit(*SMALL, code=1).json()
    assert [name for name, check in report["checks"].items() if check["verdict"] == "fail"] == ["live_draw"]


def test_a_game_that_overpays_fails_the_exact_check(monkeypatch):
    monkeypatch.setattr(pattern.Pattern, "check", lambda self: None)
    monkeypatch.setenv("SAPPER_GAMES_PATTERN_RTP", "1.056")
    assert "returns over 100%" in audit(*SMALL[:-1], code=1).out
    report = audit(*SMALL, code=1).json()
    assert [name for name, check in report["checks"].items() if check["verdict"] == "fail"] == ["exact"]


def test_ctrl_c_reports_what_was_measured_and_that_can_be_checked(tmp_path, monkeypatch):
    advance = PlayedStream.advance

    def interrupted(self, rounds):
        advance(self, rounds)
        if self.name == "stream-2" and 50_000 < self.rounds <= 50_000 + rounds:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(PlayedStream, "advance", interrupted)
        out = audit("--mines", 12, "--rounds", "1e12", "--deals", 1000, "--out", tmp_path).out
    report = json.loads((tmp_path / "report.json").read_text())
    assert "not run" in out
    assert (report["verdict"], report["reproduce"]["interrupted"]) == ("incomplete", True)
    assert report["rows"][0]["rounds"] == sum(stream["rounds"] for stream in report["streams"]) > 50_000
    assert "all reproduced" in audit("--check", tmp_path).out


def test_custom_policies(tmp_path):
    pure, counting = tmp_path / "pure.py", tmp_path / "counting.py"
    pure.write_text("class Bot:\n    def move(self, view):\n        return view.eligible[0]\n")
    counting.write_text(
        "class Bot:\n    moves = 0\n    def move(self, view):\n        self.moves += 1\n"
        "        return view.eligible[self.moves % len(view.eligible)]\n"
    )
    policies = ("--policy", pure, "--policy", counting, "--policy", "end")
    report = audit("--mines", 12, "--rounds", 1500, "--deals", 1000, "--json", *policies).json()
    own, scored, built_in = report["rows"]
    assert own | {"policy": "first:end"} == built_in
    assert (scored["exact_rtp"], scored["verdict"], scored["rounds"]) == (None, "pass", 4500)
    # It plays to the end as the last row does, so its return is measured about as well.
    widths = [high - low for low, high in (scored["interval"], built_in["interval"])]
    assert widths[0] == pytest.approx(widths[1], rel=0.3)
    assert scored["score_band"][0] < scored["score"] < scored["score_band"][1]
    assert sapper("audit", "--check", saved(tmp_path, report)).refused("runs no code that a report names")
    audit("--check", tmp_path, *policies)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("--rounds 0", "--rounds"),
        ("--rounds lots", "--rounds"),
        ("--streams 101", "--streams"),
        ("--deals 5", "--deals"),
        ("--states 5", "--states"),
        ("--seed ''", "--seed"),
        ("--seed \udcff", "--seed"),
        ("--game chess", "chess"),
        ("--game ladder --mines 3", "mines"),
        ("--policy 1 " * 65, "64 policies"),
        ("--policy 1 " * 20 + "--streams 61", "60 streams"),
        (f"--rounds 1e12 --out '{__file__}'", "can't write a report"),
        ("--check missing.json", "can't read"),
        (f"--check '{__file__}'", "not the report.json of an audit"),
        ("--check report.json --seed other", "takes no --seed"),
        ("--check report.json -o mines=4", "takes no --option"),
        (f"--check '{RELEASED}' --game ladder", "takes no --game"),
        ("--game classic --cells all --mines all " + "--policy 1 " * 7, "1,200 rows"),
        ("--game cascade --deals 5000", "takes no --deals"),
    ],
    ids=lambda text: ascii(text)[:24],
)
def test_bad_input_gets_one_line(arguments, hint):
    assert sapper("audit", *shlex.split(arguments)).refused(hint)


def test_a_pass_that_nearly_any_return_would_get_is_called_too_few_rounds(tmp_path):
    out = audit("--mines", 12, "--policy", "end", "--rounds", 20, "--deals", 1000, "--out", tmp_path).out
    assert "too few rounds to tell whether the return" in " ".join(out.split())
    assert out.endswith("Verdict: too few rounds to tell\n")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["verdict"] == report["rows"][0]["verdict"] == "pass"
