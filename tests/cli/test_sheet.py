"""Lists and ranges of options, and the PAR sheet."""

import csv

import pytest

from sapper.commands.app import EXAMPLES
from tests.cli.in_process import commands, sapper
from tests.engine import oracle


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
    lines = sapper("odds", "--mines", "7-12", "--sheet", "--json", "--out", tmp_path).json()["sheet"]
    assert [line["largest_win"] for line in lines] == [873.6, 660.48, 176.64, 67.2, 15.36, 7.68]
    for line, mines in zip(lines, range(7, 13), strict=True):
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
    assert sapper("odds", "--game", "cascade", "--sheet").refused("only an estimate")


def test_every_commands_help_ends_with_examples():
    for name in commands():
        lines = [line.strip() for line in sapper(*name.split(), "--help").out.splitlines()]
        assert 2 <= len(EXAMPLES[name]) <= 3
        assert all(line.startswith(f"sapper {name}") for line in lines[-len(EXAMPLES[name]) :])
