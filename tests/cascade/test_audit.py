import csv
import json
from fractions import Fraction

import pytest

from sapper.commands.audit.pipeline import run_audit
from sapper.commands.audit.recheck import recheck
from sapper.commands.audit.request import Request, load_audited
from sapper.reports import write
from sapper.reports.files import json_text
from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import kernel, shipped
from sapper_engine.games.cascade.paytable import Paytable
from tests.cascade.scripts import DIG

RICHER = DIG.text.replace("dig-2", "=<b>Höhle").replace("[2, 6, 17]", "[4, 6, 17]")


@pytest.fixture(autouse=True)
def few_transcripts(monkeypatch):
    monkeypatch.setattr("sapper_engine.games.cascade.simulation.TRANSCRIPTS", 200)


def audit(rounds=20_000, streams=2, config=None, **asked):
    return run_audit(load_audited("cascade", config)[0], Request(rounds=rounds, streams=streams, **asked))


def test_the_report_adds_up(tmp_path):
    write(audit(stake="2"), tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    (row,) = report["rows"]
    assert (report["verdict"], row["exact_rtp"], row["rounds"]) == ("pass", None, 40_000)
    assert (row["deviation"], row["largest_win"]) == (None, None)
    assert row["measured_largest_win"] > row["measured_deviation"] > 1
    assert list(row["parts"]) == ["first_board", "later_stages", "free_sequences"]

    def table(name):
        return list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))

    paid = sum(int(line["payout"]) * int(line["count"]) for line in table("payouts"))
    assert paid / (40_000 * 2_000_000) == pytest.approx(row["measured_rtp"])
    assert sum(float(line["rtp"]) for line in table("stages")) == pytest.approx(row["measured_rtp"])
    free = sum(int(line["count"]) for line in table("chains") if line["sequence"] == "free")
    assert free == pytest.approx(8 * 40_000 * row["feature_chance"])
    assert {"development", "holdout", "live", "this run"} == {line["sample"] for line in table("candidates")}
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 4
    assert recheck(tmp_path, None, (), None).data["reproduced"]


def test_a_users_paytable_is_measured_and_can_be_checked(tmp_path):
    mine, report = tmp_path / "mine.toml", tmp_path / "report.json"
    mine.write_bytes(RICHER.replace("\n", "\r\n").encode("utf-16"))
    document = audit(config=mine)
    (row,) = document.data["rows"]
    assert (document.data["verdict"], row["estimate"], row["verdict"]) == ("pass", None, None)
    assert row["measured_rtp"] > audit().data["rows"][0]["measured_rtp"] + 0.05
    assert document.data["reproduce"]["settings"] == {
        "paytable": "=<b>Höhle",
        "sha256": Paytable(RICHER).sha256,
    }

    write(document, tmp_path)
    assert "\n'=<b>Höhle," in (tmp_path / "candidates.csv").read_text("utf-8")
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert recheck(report, None, (), mine).data["reproduced"]
    with pytest.raises(SapperError, match="give its file with --config"):
        recheck(report, None, (), None)
    mine.write_text(DIG.text)
    with pytest.raises(SapperError, match="SHA-256 differs"):
        recheck(report, None, (), mine)


def test_config_is_a_paytable_or_settings(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(DIG.text.replace("[3, 9, 25]", "[3, 0, 25]"))
    with pytest.raises(SapperError, match=r"symbols\[1\].pays\[1\]"):
        audit(config=path)
    path.write_text("[games.cascade]\nmax_stake = 5\n")
    with pytest.raises(SapperError, match=r"0\.01 to 5 coins"):
        audit(config=path, stake="6")


def test_one_round_is_enough_for_a_report():
    assert json.loads(json_text(audit(1, streams=1)))["verdict"] == "pass"


def failures(data):
    verdicts = {"rtp": data["rows"][0], **data["checks"]}
    return data["verdict"], [name for name, found in verdicts.items() if found["verdict"] == "fail"]


def test_a_wrong_estimate_fails(monkeypatch):
    wrong = shipped.estimate(DIG)._replace(rtp=0.8)
    monkeypatch.setattr(shipped, "estimate", lambda paytable: wrong)
    assert failures(audit(500_000).data) == ("fail", ["rtp"])


def test_a_wrong_first_board_fails(monkeypatch):
    monkeypatch.setattr(DIG, "first_board", Fraction(43, 100))
    assert failures(audit(500_000).data) == ("fail", ["first_board"])


def test_a_simulator_that_strays_from_the_rules_fails(monkeypatch):
    other = kernel.machine(Paytable(RICHER))
    monkeypatch.setattr(kernel, "machine", lambda paytable: other)
    assert failures(audit().data) == ("fail", ["transcripts"])
