import csv
import json
import re
import signal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper import extras
from sapper.reports import (
    Column,
    Document,
    Facts,
    Section,
    Table,
    charts,
    prepare,
    publish,
    rows_notes,
    rows_table,
    show,
    write,
)
from sapper.reports.cells import cell_text, csv_cell
from sapper_engine.errors import SapperError

HOSTILE = "=1+1 <script>[red]$\\frac$\x1b[2J"


def row(policy="first:1", **fields):
    return {
        "policy": policy,
        "options": {"cells": 64, "mines": 10},
        "rounds": 20_000,
        "exact_rtp": 0.96,
        "deviation": 27.7,
        "measured_rtp": 1.2038,
        "interval": [0.8123, 1.7184],
        "band": [0.321, 1.8058],
        "detectable": 1.1,
        "verdict": "pass",
    } | fields


def document(*rows, more=()):
    return Document(
        "Title", {"rows": rows, "verdict": "pass"}, [Section("Returns", [rows_table(rows), *more])]
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_terminal_fits_80_columns_and_cuts_no_figure(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    show(document(row(), row("order=" + "10," * 30 + "1:end", options={"cells": 64, "mines": 11})))
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= 80
    assert [out.count(figure) for figure in ("96.00%", "120.38%", "81.23–171.84", "32.10–180.58")] == [2] * 4


def test_the_notes_say_what_a_short_run_could_miss():
    text = " ".join(rows_notes([row()]))
    assert "off by 110 points" in text
    assert re.search(r"takes 29,4\d\d,\d\d\d rounds; it had 20,000", text)


def test_text_stays_text_everywhere(tmp_path, capsys):
    rows = [row(HOSTILE)]
    hostile = document(*rows, more=[HOSTILE, Facts({HOSTILE: HOSTILE}), charts.measured_against_exact(rows)])
    show(hostile)
    write(hostile, tmp_path)
    out, page = capsys.readouterr().out, (tmp_path / "report.html").read_text("utf-8")
    assert "[red]" in out
    assert "\x1b" not in out + page
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    (saved,) = csv.DictReader((tmp_path / "rows.csv").read_text("utf-8").splitlines())
    assert saved["policy"].startswith("'=1+1")
    assert (saved["interval_low"], saved["interval_high"]) == ("0.8123", "1.7184")
    assert json.loads((tmp_path / "report.json").read_text())["rows"][0]["policy"] == HOSTILE


def test_a_negative_number_is_no_formula(tmp_path):
    write(document(row(), more=[Table("edges", [Column("edge", "edge")], [{"edge": -0.5}])]), tmp_path)
    assert (tmp_path / "edges.csv").read_text().split() == ["edge", "-0.5"]


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_write_that_fails_leaves_the_old_report(tmp_path, monkeypatch, fault):
    write(document(row()), tmp_path)
    before, write_bytes = contents(tmp_path), Path.write_bytes

    def failing(path, data):
        write_bytes(path, data)
        if path.name == "report.json":
            raise fault

    monkeypatch.setattr(Path, "write_bytes", failing)
    with pytest.raises((KeyboardInterrupt, SapperError)):
        write(document(row("first:2")), tmp_path)
    assert contents(tmp_path) == before


def test_ctrl_c_among_the_renames_leaves_the_whole_new_report(tmp_path, monkeypatch):
    write(document(row()), tmp_path)
    replace = Path.replace

    def interrupted(path, target):
        replace(path, target)
        if path.name == "rows.csv":
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", interrupted)
    write(document(row("first:2")), tmp_path)
    assert [b"first:2" in text for text in contents(tmp_path).values()] == [True] * 3


def test_a_closed_pipe_does_not_cost_the_report(tmp_path, monkeypatch):
    def closed(text):
        raise BrokenPipeError

    monkeypatch.setattr("sys.stdout", SimpleNamespace(write=closed))
    with pytest.raises(BrokenPipeError):
        publish(document(row()), tmp_path, as_json=True)
    assert sorted(contents(tmp_path)) == ["report.html", "report.json", "rows.csv"]


def test_prepare_refuses_what_could_not_be_written_and_creates_nothing(tmp_path):
    prepare(tmp_path / "new" / "deeper")
    assert not contents(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "taken" / "report.html").mkdir(parents=True)
    (tmp_path / "dangling").symlink_to(tmp_path / "nowhere")
    for out in ("file", "file/below", "taken", "dangling", "n" * 300):
        with pytest.raises(SapperError, match="can't write a report"):
            prepare(tmp_path / out)


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    prepare(None)
    with pytest.raises(SapperError, match=r"--out needs matplotlib.*pip install '\.\[audit\]'"):
        prepare(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        *("1/3", "1-3", "3:1", "1 1/2", "MAR1", "Sept 2", "2 pm", "1-Jan", "2026-01-02"),
        *("1.10", "007", "1e5", "12345678901234567890", "50%", "$5", "(5)", "1,5", "TRUE", "#N/A"),
        *("=1+1", " +1", "-x", "@x", "'quoted", "a;=1+1", "\t=1"),
    ],
)
def test_text_that_a_spreadsheet_would_convert_is_marked_as_text(text):
    assert csv_cell(text).startswith("'")
    assert ";=" not in csv_cell(text)


def test_other_text_is_left_bare():
    for text in (
        "first:3",
        "3f9c0a17b2e8",
        "2x",
        "may",
        "mines=3",
        "Zoë",
        "2026-01-02T03:04:05.678+00:00",
        "",
    ):
        assert csv_cell(text) == text
    assert csv_cell(Fraction(1, 3)) == "'1/3"


@given(st.text() | st.text("'\\;=nx3b1/ \n\ud800\U000e0001"))
def test_a_cell_reads_back_exactly(text):
    assert (cell_text(csv_cell(text)), csv_cell(text).isprintable()) == (text, True)


def test_a_reused_folder_loses_the_old_report_and_nothing_of_the_users(tmp_path):
    tables = [Table(name, [Column("edge", "edge")], [{"edge": 1}]) for name in ("old", "edited")]
    write(document(row(), more=tables), tmp_path)
    (tmp_path / "edited.csv").write_text("my notes")
    (tmp_path / "mine.csv").write_bytes((tmp_path / "old.csv").read_bytes())
    write(document(row()), tmp_path)
    assert sorted(contents(tmp_path)) == ["edited.csv", "mine.csv", "report.html", "report.json", "rows.csv"]
