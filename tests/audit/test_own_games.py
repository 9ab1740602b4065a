"""`sapper audit --game FILE.py`, on each kind of game that the contract allows."""

import hashlib
import json
import shlex
from fractions import Fraction
from pathlib import Path

import pytest

from sapper_engine.simulation import lineup, walker
from tests.cli.in_process import sapper
from tests.games.loading import FILE, flag, write_game

SMALL = ("--rounds", 300, "--streams", 2, "--deals", 1000)
TOSS = "Chance([(1, 1), (1, 2)]) if state == 0 else Paid({} * (state == 1))"


@pytest.fixture(autouse=True)
def _small_budget(monkeypatch):
    """What is too large is found to be so at once."""
    monkeypatch.setenv("SAPPER_STATES", "8000")


def audit(game, *arguments, code=0):
    result = sapper("audit", "--game", game, *SMALL, *arguments, "--json")
    assert result.code == code, result.err
    return result.json()


@pytest.mark.parametrize(
    ("name", "policy", "rtp", "has_bounds", "is_compiled"),
    [
        ("tower", "first:2", 0.98, True, True),
        ("guess", "best", 0.9, True, True),
        ("coin", "end", 0.97, True, True),
        ("gauntlet", "random:end", Fraction(151, 160) ** 3, True, True),
        ("wheel", "2", 0.96**2, True, True),
        ("craps", "end", 488 / 495, True, True),
        ("retry", "first:1", 0.65, True, True),
        ("maze", "order=7:3", 0.95 * 0.99**3, False, True),
        ("flips", "end", 12 / 13, True, True),
        ("lottery", "end", None, False, False),
    ],
)
def test_each_kind_is_audited_and_called_exact_only_where_it_is(
    tmp_path, name, policy, rtp, has_bounds, is_compiled
):
    # Charts are slow to draw, and these two have all the kinds.
    has_page = name in ("guess", "lottery")
    more = ["--out", tmp_path] if has_page else ["--json"]
    result = sapper("audit", "--game", flag(name), "--policy", policy, *SMALL, *more)
    report = json.loads((tmp_path / "report.json").read_text()) if has_page else result.json()
    (row,), checks = report["rows"], report["checks"]
    assert (result.code, report["verdict"], row["rounds"]) == (0, "pass", 600)
    assert row["exact_rtp"] == (rtp and pytest.approx(float(rtp), abs=1e-6))
    assert ("score" in row, bool(checks["exact"]["bounds"])) == (rtp is None, has_bounds)
    assert [check["verdict"] for check in checks.values()][:3] == [
        rtp and "pass",
        "pass" if is_compiled else None,
        "pass",
    ]
    assert (checks["cross_check"]["edges"] > 0) == is_compiled
    source = hashlib.sha256(FILE.read_text("utf-8").encode()).hexdigest()
    assert report["reproduce"]["source"] == source
    if has_page:
        assert ("all policies return" in result.out) == has_bounds
        assert max(map(len, result.out.splitlines())) <= 80
        assert source in (tmp_path / "report.html").read_text("utf-8")


def test_rows_whose_tables_would_take_too_much_memory_get_the_same_rounds_from_the_engine(monkeypatch):
    compiled = audit(flag("wheel"))
    monkeypatch.setattr(lineup, "TABLES_IN_ALL", 15 / 8_000)
    mixed = audit(flag("wheel"))
    assert mixed["rows"] == compiled["rows"]
    assert 0 < mixed["checks"]["cross_check"]["edges"] < compiled["checks"]["cross_check"]["edges"]


def test_a_ladder_with_too_many_amounts_of_rain_is_played_by_the_engine(tmp_path):
    config = tmp_path / "wet.toml"
    config.write_text(
        f"[games.ladder]\ntargets = {list(range(2, 32))}\nrain_chance = 0.5\n"
        "rain_tiers = [[0.01, 0.5], [0.37, 0.25], [1.13, 0.25]]\n"
    )
    report = audit("ladder", "--config", config, "--policy", "1")
    assert (report["verdict"], report["rows"][0]["exact_rtp"]) == ("pass", pytest.approx(0.97))
    assert report["checks"]["cross_check"]["verdict"] is None
    assert report["checks"]["live_draw"]["tests"][0]["name"] == "uniformity"


def test_check_needs_the_very_file_from_the_user(tmp_path):
    path, saved = write_game(tmp_path, TOSS.format(2)), tmp_path / "report.json"
    saved.write_text(json.dumps(report := audit(path, "--policy", "best")))
    assert sapper("audit", "--check", saved, "--game", path, "--json").json()["reproduced"]
    assert sapper("audit", "--check", saved).refused("give that file with --game")
    path.write_text(f"{path.read_text()}\nopen({str(tmp_path / 'ran')!r}, 'w')\n")
    for source in (report["reproduce"]["source"], None):
        saved.write_text(
            json.dumps(report | {"reproduce": report["reproduce"] | {"game": str(path), "source": source}})
        )
        assert sapper("audit", "--check", saved).code == 2
    assert not (tmp_path / "ran").exists()
    saved.write_text(json.dumps(report))
    assert sapper("audit", "--check", saved, "--game", path).refused("yours is another version")


def test_options_are_recorded_by_value_or_as_a_list(tmp_path):
    for typed, recorded, rows in (("tails", 1, 1), ("all", "all", 2)):
        report = audit(flag("coin"), "-o", f"side={typed}")
        assert (report["reproduce"]["options"], len(report["rows"])) == ({"side": recorded}, rows)
        again = sapper(*shlex.split(report["reproduce"]["command"])[1:], "--json").json()
        assert again["rows"] == report["rows"]
        (tmp_path / "report.json").write_text(json.dumps(report))
        assert sapper("audit", "--check", tmp_path, "--game", flag("coin"), "--json").json()["reproduced"]


def test_what_a_game_prints_stays_out_of_the_json(tmp_path):
    path = write_game(tmp_path, f"print('hello') or ({TOSS.format(2)})")
    result = sapper("audit", "--game", path, *SMALL, "--json")
    assert (result.json()["verdict"], "hello" in result.err) == ("pass", True)
    (tmp_path / "report.json").write_text(result.out)
    assert sapper("audit", "--check", tmp_path, "--game", path, "--json").json()["reproduced"]


def failed(report):
    return [name for name, check in report["checks"].items() if check["verdict"] == "fail"]


def test_a_game_that_a_player_can_beat_fails(tmp_path):
    assert failed(audit(write_game(tmp_path, TOSS.format(3)), code=1)) == ["exact"]


def test_a_canonical_that_merges_unlike_states_fails(tmp_path):
    node = "[Chance([(1, 1), (1, 2)]), Choice({'go': 3}), Choice({'go': 4}), Paid(0), Paid(1)][state]"
    path = write_game(tmp_path, node, "def canonical(self, state): return 1 if state == 2 else state")
    assert failed(audit(path, code=1)) == ["exact"]


def test_a_biased_draw_fails_the_cross_check_and_the_live_draw(monkeypatch):
    for module in ("rules.round", "simulation.live_draw"):
        monkeypatch.setattr(
            f"sapper_engine.{module}.below", lambda source, n: min(next(source) % n, next(source) % n)
        )
    assert failed(audit(flag("craps"), code=1)) == ["cross_check", "live_draw"]


def test_edges_that_were_not_tried_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(walker, "MOST_EDGES", 5)
    # Neighbours that lead alike are one outcome: the first roll has 10, and each point 5, but 6 and 8 have 4.
    cross = audit(flag("craps"))["checks"]["cross_check"]
    assert (cross["edges"], cross["edges_left_out"]) == (5, 10 + 6 * 5 - 2 - 5)


def test_a_game_without_chance_or_with_one_stake(tmp_path):
    check = "def check(self):\n        if self.stake not in (10**4, 10**6): raise ValueError('no')"
    report = audit(write_game(tmp_path, "Paid(1)", check), "--out", tmp_path)
    assert (report["verdict"], report["checks"]["live_draw"]["verdict"]) == ("pass", None)
    assert {row["stake"] for row in report["checks"]["exact"]["rows"]} == {10**4, 10**6}


def test_a_mistake_in_a_game_gets_one_line(tmp_path):
    assert sapper("audit", "--game", write_game(tmp_path, TOSS.format(1.5))).refused("on line 10")


def test_a_canonical_that_merges_unlike_chances_fails_though_the_walker_agrees_with_the_model(tmp_path):
    node = "[Chance([(1, 1), (1, 2)]), Chance([(1, 3), (1, 4)]), Chance([(1, 4)]), Paid(0), Paid(1)][state]"
    path = write_game(
        tmp_path, node, "moves = (); canonical = lambda self, state: 1 if state == 2 else state"
    )
    assert sapper("audit", "--game", path, *SMALL).refused("canonical() merges it with 1")


def test_a_game_too_large_to_solve_fails_if_its_rounds_prove_an_edge(tmp_path):
    node = "Chance((1, 20 * state + n) for n in range(1, 21)) if state < 8_000 else Paid(3 * (state % 2))"
    result = sapper("audit", "--game", write_game(tmp_path, node), *SMALL, "--policy", "end")
    assert result.code == 1
    assert "returns over 100%: first:end gets back an estimated" in " ".join(result.out.split())


def test_a_report_from_before_the_walker_merged_states_is_reproduced_and_still_held_to_its_figures(tmp_path):
    folder = Path(__file__).with_name("reports")
    report, game = json.loads((folder / "balls.json").read_text()), folder / "balls.py"
    assert sapper("audit", "--check", folder / "balls.json", "--game", game, "--json").json()["reproduced"]
    report["checks"]["exact"]["rows"][1]["exact_rtp"] += 1e-6
    (tmp_path / "report.json").write_text(json.dumps(report))
    found = sapper("audit", "--check", tmp_path, "--game", game, "--json").json()["differences"]
    assert [each["field"] for each in found] == ["checks.exact.rows[1].exact_rtp"]
