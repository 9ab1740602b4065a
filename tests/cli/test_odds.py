import csv
import json
from fractions import Fraction

import pytest

from tests.cli.in_process import sapper
from tests.games.loading import flag, write_game


def test_the_default_rows_are_the_reference_table():
    rows = sapper("odds", "--json").json()["rows"]
    multipliers = [1.192037, 1.927356, 503.04, 1.319196, 275.712, 1.498245, 802.56]
    assert [row["mean_win"] for row in rows] == multipliers == [row["largest_win"] for row in rows]
    win = 422 / 524
    assert rows[0].pop("options") == {"mines": 3}
    assert rows[0] == pytest.approx(
        {"game": "pattern", "stake": 1_000_000, "policy": "first:1", "win_chance": win, "mean_staked": 1}
        | {"exact_rtp": 1.192037 * win, "house_edge": 1 - 1.192037 * win}
        | {"mean_win": 1.192037, "largest_win": 1.192037, "deviation": 1.192037 * (win * (1 - win)) ** 0.5}
    )


@pytest.mark.parametrize(
    ("flags", "policies"),
    [
        (["--game", "ladder"], [f"first:{step}" for step in range(1, 13)]),
        (["--mines", "4"], ["first:1", "first:3", "first:end"]),
        (["--policy", "safest:2x", "--policy", "1"], ["safest:2x", "first:1"]),
    ],
)
def test_which_rows_are_shown(flags, policies):
    assert [row["policy"] for row in sapper("odds", *flags, "--json").json()["rows"]] == policies


def test_every_question_at_once_under_other_settings(tmp_path):
    config = tmp_path / "sapper.toml"
    config.write_text('[games.classic]\nrake = 0.01\nrake_per = "round"\n')
    flags = ["odds", "--game", "classic", "--policy", "1", "--config", config, "--stake", "2"]
    flags += ["--distribution", "--progression", "--bounds", "--target", "2x"]
    document = sapper(*flags, "--json").json()
    (row,) = document["rows"]
    assert [(p["payout"], p["fraction"]) for p in row["distribution"]] == [(0, "3/25"), (2_250_000, "22/25")]
    assert row["exact_rtp_fraction"] == document["bounds"][0]["best_rtp_fraction"] == "99/100"
    assert 0.989999 < Fraction(document["bounds"][0]["worst_rtp_fraction"]) < 0.99
    assert (len(row["progression"]), row["progression"][-1]["multiplier"]) == (22, 2277)
    assert document["target"]["chance"] >= 0.48
    shown = sapper(*flags).out
    for text in ("99.00000%", "22/25", "2,300.00", "No strategy beats this game", "likeliest way to 2×"):
        assert text in shown


def test_a_given_mine_count_is_kept_for_the_target():
    free, kept = (
        sapper("odds", "--game", "classic", *mines, "--target", "2", "--json").json()["target"]
        for mines in ([], ["--mines", "3"])
    )
    assert (free["options"]["mines"], free["policy"], free["chance"]) == (13, "first:1", 0.48)
    assert (kept["options"]["mines"], kept["policy"]) == (3, "first:6")
    assert (
        "No way of playing reaches 11×"
        in sapper("odds", "--game", "ladder", "--policy", "1", "--target", "11").out
    )


def test_an_estimate_is_never_called_exact():
    (row,) = sapper("odds", "--game", "cascade", "--json").json()["rows"]
    assert row["exact_rtp"] is None
    shown = sapper("odds", "--game", "cascade").out
    low, high = row["expected_interval"]
    assert low < row["expected_rtp"] < high
    assert f"{100 * low:.3f}–{100 * high:.3f}" in shown


def test_a_report_folder(tmp_path):
    result = sapper("odds", "--policy", "2", "--out", tmp_path, "--json")
    assert json.loads((tmp_path / "report.json").read_text()) == result.json()
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<figure>") == 2
    with (tmp_path / "progression.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["quote"] == "1192037"


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        (["--mines", "13"], "1 to 12"),
        (["--game", "poker"], "choose from"),
        (["--policy", "frist:1"], "use first, random"),
        (["--policy", "missing.py"], "can't read missing.py"),
        (["--stake", "0.5"], "steps of 1"),
        (["--target", "twice"], "such as 2x"),
        (["--game", "cascade", "--bounds"], "only an estimate"),
        (["--game", "hilo", "--bounds", "--states", "1k"], "more than 1,000 states"),
        (["--game", "dice", "--strategy"], "no choices"),
        (["--mistakes"], "needs a policy"),
        (["--sheet", "--strategy"], "leave out --strategy"),
        (["--precision", "0"], "points above 0"),
        (["--seconds", "soon"], "--seconds"),
    ],
)
def test_bad_input_gets_one_line(flags, hint):
    assert sapper("odds", *flags).refused(hint)


def test_the_strategy_as_a_table_and_in_files(tmp_path):
    result = sapper("odds", "--game", flag("gauntlet"), "--strategy", "--out", tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    (strategy,), (row,) = report["strategy"], report["rows"]
    assert (row["policy"], strategy["chart"], "charge" in result.out) == ("best", None, True)
    assert {(each["best"], each["second"]) for each in strategy["situations"]} == {("charge", "sneak")}
    assert strategy["situations"][0]["margin"] == pytest.approx((0.95 - 15 / 16) * 0.95**2, abs=1e-6)
    with (tmp_path / "strategy.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == len(strategy["situations"])


def test_the_costs_of_mistakes_add_up_to_the_gap(tmp_path):
    (mine := tmp_path / "mine.py").write_text(
        "class Mine:\n    def move(self, view):\n        return 'sneak'\n"
    )
    flags = ["odds", "--game", flag("gauntlet"), "--policy", mine, "--policy", "best", "--mistakes"]
    own, best = sapper(*flags, "--distribution", "--json").json()["rows"]
    gap = Fraction(best["exact_rtp_fraction"]) - Fraction(own["exact_rtp_fraction"])
    assert (
        sum(Fraction(each["cost_fraction"]) for each in own["mistakes"])
        == Fraction(own["gap_fraction"])
        == gap
    )
    assert ([each["frequency"] for each in own["mistakes"]], best["mistakes"]) == ([1, 3 / 4, 9 / 16], [])
    assert "best makes no mistake" in sapper(*flags).out


def test_a_game_that_only_some_other_policy_beats_is_said_to_return_over_100_percent(tmp_path):
    path = write_game(tmp_path, "[Choice({'go': 1}), Choice({'go': 2}, bank=2), Paid(0)][state]")
    flags = ["odds", "--game", path, "--policy", "end"]
    assert "returns over 100%: best gets back 200" in sapper(*flags).out
    assert sapper(*flags, "--json").json()["player_edge"]
    assert not sapper("odds", "--game", flag("coin"), "--json").json()["player_edge"]
