"""Lists and ranges of options, and the PAR sheet."""

import csv
import json

import pytest

from sapper.commands.app import EXAMPLES
from tests.cli.in_process import commands, sapper
from tests.engine import oracle
from tests.games.loading import flag


def options_of(*flags):
    return [row["options"] for row in sapper("odds", *flags, "--policy", 1, "--json").json()["rows"]]


@pytest.mark.parametrize(
    ("typed", "mines"),
    [("3,5", [3, 5]), ("2-4", [2, 3, 4]), ("11 – 12, 1", [11, 12, 1]), ("ALL", range(1, 13))],
)
def test_a_list_a_range_or_all(typed, mines):
    assert options_of("--mines", typed) == [{"mines": count} for count in mines]


def test_a_sweep_leaves_out_what_does_not_go_together_and_a_list_does_not():
    assert len(options_of("--game", "classic", "--cells", "9-16", "--mines", "all")) == 8 + 15
    assert sapper("odds", "--game", "classic", "--cells", "9,16", "--mines", 10).refused("1 to 8 on 9 cells")
    assert sapper("odds", "--mines", "3-13").refused("1 to 12")
    assert sapper("verify", "--server-seed", "a", "--mines", "3,5").refused("one value here")
    assert options_of("--game", "dice", "-o", "side=over,under") == [
        {"chance": 50, "side": side} for side in (1, 0)
    ]


def test_the_last_of_a_repeated_option_wins_with_a_word():
    result = sapper("odds", "--mines", 3, "--mines", 5, "--policy", 1, "--json")
    assert ([row["options"] for row in result.json()["rows"]], "'3,5'" in result.err) == (
        [{"mines": 5}],
        True,
    )


def test_the_sheet_has_the_published_largest_wins(tmp_path):
    lines = sapper("odds", "--mines", "9-12", "--sheet", "--json", "--out", tmp_path).json()["sheet"]
    assert [line["largest_win"] for line in lines] == [176.64, 67.2, 15.36, 7.68]
    for line, mines in zip(lines, range(9, 13), strict=True):
        hit_rate = len(oracle.support(mines, [0])) / len(oracle.legal_boards(mines))
        assert line["worst_rtp"] <= line["best_rtp"] == 0.96
        assert line["largest_win"] * line["largest_win_chance"] == pytest.approx(0.96)
        assert (line["policy"], line["hit_rate"]) == ("first:1", pytest.approx(hit_rate))
        assert line["deviation"] == pytest.approx(0.96 * (1 / hit_rate - 1) ** 0.5, abs=1e-5)
    rows = list(csv.DictReader((tmp_path / "sheet.csv").read_text().splitlines()))
    assert [(int(row["option_mines"]), float(row["hit_rate"])) for row in rows] == [
        (line["options"]["mines"], line["hit_rate"]) for line in lines
    ]
    assert (tmp_path / "report.html").read_text().count("<figure") == 4


def test_where_skill_matters_the_sheet_follows_the_best_policy():
    (line,) = sapper("odds", "--game", "classic", "--sheet", "--json").json()["sheet"]
    assert (line["policy"], line["hit_rate"], line["worst_rtp"]) == ("best", 0.88, pytest.approx(0.995**22))


def test_every_commands_help_ends_with_examples():
    for name in commands():
        lines = [line.strip() for line in sapper(*name.split(), "--help").out.splitlines()]
        assert 1 <= len(EXAMPLES[name]) <= 3
        assert all(line.startswith(f"sapper {name}") for line in lines[-len(EXAMPLES[name]) :])


def test_people_see_an_options_label_and_programs_its_value(tmp_path):
    for more, table, column in ((["--sheet"], "sheet", "option_side"), ([], "rows", "options")):
        result = sapper("odds", "--game", "dice", "-o", "side=all", *more, "--out", tmp_path)
        rows = csv.DictReader((tmp_path / f"{table}.csv").read_text("utf-8-sig").splitlines())
        assert [row[column].rpartition("=")[2] for row in rows] == ["under", "over"]
        assert "under" in result.out
        lines = json.loads((tmp_path / "report.json").read_text())[table]
        assert [(line["options"]["side"], line["labels"]) for line in lines][1] == (1, {"side": "over"})


def sheet(game, *flags):
    (line,) = sapper("odds", "--game", game, "--sheet", "--states", "5k", *flags, "--json").json()["sheet"]
    return line


def test_past_the_budget_a_sheet_is_sampled_to_the_precision_asked_for():
    line = sheet(flag("lottery"), "--precision", "1.5")
    (low, high), (least, most) = line["rtp_interval"], line["hit_rate_interval"]
    assert (line["exact"], line["largest_win"], line["largest_seen"]) == (False, None, 1.8)
    assert high - low <= 0.03
    # Twice the interval, so that luck can't fail this.
    assert abs(line["best_rtp"] - 0.9) < high - low
    assert abs(line["hit_rate"] - 0.5) < most - least


def test_a_game_too_large_for_bounds_still_gets_the_exact_figures_of_its_strongest_plain_policy():
    line = sheet(flag("maze"))
    assert (line["exact"], line["best_rtp"], line["policy"]) == (False, None, "first:1")
    assert (line["rtp"], line["hit_rate"]) == (pytest.approx(0.95 * 0.99), 0.9)


def test_a_games_own_estimate_goes_on_its_sheet():
    line = sheet("cascade")
    assert (line["exact"], line["rounds"]) == (False, 10**8)
    assert line["rtp_interval"][0] < line["rtp"] < line["rtp_interval"][1]
