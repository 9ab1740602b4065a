"""Finding a user's game, reading its settings, and naming its mistakes."""

import hashlib
import sys
from decimal import Decimal
from fractions import Fraction

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.errors import SapperError
from tests.cli.in_process import sapper
from tests.games.loading import (
    FILE,
    flag,
    variant,
    without_fresh_processes,  # noqa: F401
    write_game,
)

FAIR = "Chance([(1, 1), (1, 2)]) if state == 0 else Paid(state - 1)"
SEEDS = ("--server-seed", "a", "--client-seed", "b")


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("Paid(1.5)", "not the float 1.5"),
        ("Choice({'go': 1}, bank=0.5)", "not the float 0.5"),
        ("Paid(-1)", "can't be negative"),
        ("Chance([(0, 1), (1, 1)])", "a weight must be above 0"),
        ("Chance([(0.5, 1)])", "a weight must be an integer"),
        ("Chance([(2**32, 1), (1, 1)])", "2^32"),
        ("Chance([])", "one at least"),
        ("Choice({})", "one move at least"),
        ("Choice({'stop': 1})", "'stop' is not among"),
        ("Paid(11)", "above its max_win of 10"),
        ("Chance([(1, [1])])", "must be hashable"),
        ("Chance([(1, 0)])", "never ends"),
        ("Paid(1 // state)", "ZeroDivisionError"),
    ],
)
def test_a_mistake_gets_one_message_with_the_state_and_the_line(tmp_path, node, words):
    path = write_game(tmp_path, node)
    for command in (("odds",), ("verify", *SEEDS)):
        result = sapper(*command, "--game", path)
        assert result.refused(words), result
        assert "in state 0, on line 10" in result.err


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("name = 'My Game'", "needs a `name`"),
        ("del max_win", "needs `max_win`"),
        ("max_win = 1.5", "max_win must be an integer or a Fraction"),
        ("moves = ('go', 'bank')", "other than bank"),
        ("moves = (1, 2)", "move 0 must be"),
        ("settings = {'stake': 1}", "one of Sapper's own names"),
        ("settings = {'show': 1}", "something else in the class"),
        ("settings = {'rtp': 0.97}", "must be an integer, a Fraction"),
        ("options = {'side': Option(('a', 'b'), 'a')}", "name them with `labels`"),
        ("options = {'side': Option((1, 2), 3)}", "not among its values"),
        ("options = {'side': Option((1, 2), 1, ('one',))}", "one short label for each"),
        ("def show(self, state): return {'prize': Fraction(1)}", "map of JSON values"),
        ("def check(self): raise ValueError('too steep')", "too steep"),
        ("def start(self): return []", "unhashable"),
        ("1 / 0", "ZeroDivisionError('division by zero') on line 11"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_mistake_in_the_class_is_named(tmp_path, more, words):
    result = sapper("verify", *SEEDS, "--game", write_game(tmp_path, FAIR, more))
    assert result.refused(words), result


def test_states_that_are_equal_by_accident_are_a_mistake(tmp_path):
    kinds = "from collections import namedtuple; Won, Lost = namedtuple('Won', 'n'), namedtuple('Lost', 'n')"
    node = "Paid(int(type(state) is self.Won)) if state else Chance([(1, self.Won(1)), (1, self.Lost(1))])"
    assert sapper("odds", "--game", write_game(tmp_path, node, kinds)).refused("a field that differs")


def test_what_a_game_prints_stays_out_of_the_json(tmp_path):
    path = write_game(tmp_path, f"print('here') or ({FAIR})", "print('loading')")
    assert sapper("odds", "--game", path, "--json").json()["rows"][0]["exact_rtp"] == 0.5
    assert sapper("verify", *SEEDS, "--game", path, "--json").json()["payout"] in (0, 1_000_000)


def test_a_file_of_several_games_needs_a_choice():
    assert sapper("odds", "--game", FILE).refused("kinds.py:Coin")
    assert sapper("odds", "--game", f"{FILE}:Chess").refused("needs a class Chess")
    assert sapper("odds", "--game", "missing.py").refused("can't read")


def test_the_source_is_the_files_hash_whatever_its_line_ends(tmp_path):
    clean = write_game(tmp_path, FAIR).read_bytes()
    (tmp_path / "saved.py").write_bytes(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n"))
    assert load_game(str(tmp_path / "saved.py"))._source == hashlib.sha256(clean).hexdigest()


def test_options_by_value_or_label():
    for typed in ("side=tails", "side=1", " side = Tails"):
        (row,) = sapper("odds", "--game", flag("coin"), "-o", typed, "--json").json()["rows"]
        assert row["options"] == {"side": 1}
    assert sapper("odds", "--game", flag("coin"), "-o", "side=edge").refused("heads (0), tails (1)")
    assert sapper("odds", "--option", "mines").refused("NAME=VALUE")
    assert sapper("odds", "-o", "mines=5", "--json").json()["rows"][0]["options"] == {"mines": 5}


@pytest.mark.parametrize(
    ("given", "value", "published"),
    [
        (Decimal("0.950"), Fraction(19, 20), "0.950"),
        ("1/3", Fraction(1, 3), "1/3"),
        ("2/4", Fraction(1, 2), "0.5"),
        (1, Fraction(1), "1"),
        (0.9, Fraction(9, 10), "0.9"),
    ],
)
def test_a_fraction_is_published_so_that_it_reads_back(given, value, published):
    tower = variant("tower", rtp=given)
    assert (tower.usual.game.rtp, tower.settings["rtp"]) == (value, published)
    assert variant("tower", **tower.settings).settings == tower.settings


def test_nested_settings():
    wheel = variant("wheel", slices=[[1, 0], [1, "1/3"]])
    assert wheel.usual.game.slices == ((1, 0), (1, Fraction(1, 3)))
    assert wheel.settings == {"slices": [[1, "0"], [1, "1/3"]]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rtp": "97%"}, "a decimal such as 0.97"),
        ({"rtp": "1/0"}, "a decimal such as 0.97"),
        ({"floors": Decimal("2.5")}, "a whole number, such as 9"),
        ({"floors": True}, "a whole number"),
        ({"targets": 1}, "its settings are rtp, floors"),
    ],
)
def test_a_bad_setting_says_what_is_accepted(settings, words):
    with pytest.raises(SapperError, match=words):
        variant("tower", **settings)


def test_a_game_from_the_settings_or_the_environment(tmp_path, monkeypatch):
    (tmp_path / "kinds.py").write_text(FILE.read_text())
    (tmp_path / "sapper.toml").write_text('[games.tower]\nfile = "kinds.py"\nrtp = "1/2"')
    command = ("odds", "--game", "tower", "--policy", "1", "--json")
    assert sapper(*command, "--config", tmp_path / "sapper.toml").json()["rows"][0]["exact_rtp"] == 0.5
    monkeypatch.setenv("SAPPER_GAMES_TOWER_FILE", str(FILE))
    monkeypatch.setenv("SAPPER_GAMES_TOWER_RTP", "0.25")
    assert sapper(*command).json()["rows"][0]["exact_rtp"] == 0.25


def test_a_game_from_an_installed_package(tmp_path, monkeypatch):
    write_game(tmp_path, FAIR, name="packaged")
    (info := tmp_path / "packaged-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: packaged\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sapper.games]\npackaged = packaged:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert sapper("odds", "--game", "packaged", "--json").json()["rows"][0]["exact_rtp"] == 0.5
    del sys.modules["packaged"]
