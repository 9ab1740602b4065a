import shutil
from functools import cache

import pytest
import typer

from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.paytable import Paytable
from sapper_engine.rules.variant import Variant
from tests.cascade.scripts import DIG
from tools import tune_cascade as tool


@pytest.fixture
def candidate(tmp_path, monkeypatch):
    """A new candidate, with the tool at work on a copy of the package's paytables, in short runs."""
    folder = shutil.copytree(tool.FOLDER, tmp_path / "paytables")
    monkeypatch.setattr(tool, "FOLDER", folder)
    monkeypatch.setattr(shipped, "FOLDER", folder)
    for cached in ("paytables", "trials"):
        monkeypatch.setattr(shipped, cached, cache(getattr(shipped, cached).__wrapped__))
    monkeypatch.setattr(tool, "STREAM_ROUNDS", 20_000)
    monkeypatch.setattr(tool, "LIVE_ROUNDS", 500)
    path = tmp_path / "next.toml"
    path.write_text(DIG.text.replace("dig-2", "next").replace("[7, 17, 45]", "[20, 50, 90]"))
    return path


def test_fitted_pays_return_the_target_on_their_own_sample(candidate):
    def rtp():
        return tool.figures(tool._simulate(Paytable(candidate.read_text()), "fit", 4))["measured_rtp"]

    assert rtp() > 1.2
    tool.fit(candidate)
    assert rtp() == pytest.approx(0.97, abs=0.001)


def test_a_candidate_is_compared_frozen_and_tested_once(candidate, capsys):
    with pytest.raises(SapperError, match="compare it first"):
        tool.freeze(candidate)
    tool.compare([candidate])
    with pytest.raises(SapperError, match="not frozen"):
        tool.holdout("next")
    tool.freeze(candidate)
    with pytest.raises(SapperError, match="no holdout run"):
        Variant(Cascade, {"paytable": "next"})

    with pytest.raises(typer.Exit) as ended:
        tool.holdout("next")
    assert ended.value.exit_code == 1
    assert "misses on RTP" in capsys.readouterr().out
    assert Variant(Cascade, {"paytable": "next"}).usual.estimate.rounds == 200_000
    with pytest.raises(SapperError, match="has had its holdout run"):
        tool.holdout("next")
    with pytest.raises(SapperError, match="a new name"):
        tool.fit(candidate)

    # Whether so few rounds from the OS agree is chance, so only the record is checked.
    with pytest.raises(typer.Exit):
        tool.live("next")
    assert [run["rounds"] for run in shipped.trials()[-3:]] == [80_000, 200_000, 500]


def test_the_recorded_live_run_agrees_with_the_holdout_and_a_shifted_one_would_not():
    live, holdout = shipped.trial(DIG, "live"), shipped.trial(DIG, "holdout")
    assert live["rounds"] == 1_000_000
    assert max(map(abs, tool.standard_errors(live, holdout).values())) < 2
    # A million rounds of deviation 3.06 have a standard error of 0.31 points.
    shifted = live | {"measured_rtp": holdout["measured_rtp"] + 0.031}
    assert tool.standard_errors(shifted, holdout)["RTP"] == pytest.approx(10, abs=0.2)
