"""The Python and the transcripts in these pages of the manual are run as they stand."""

import asyncio
import re
import shlex
import sys
from pathlib import Path

import pytest

import sapper as public
from tests.cli.in_process import sapper
from tools.references import pages

DOCS = Path(__file__).parents[2] / "docs"
# What a page tells its reader to save a program as.
FILES = {"def move(": "my_bot.py", "def node(": "dive.py"}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "tutorial.md",
        "explanation/fairness.md",
        "how-to/study-a-game.md",
        "how-to/write-a-client.md",
        "how-to/write-a-game.md",
        "reference/gymnasium.md",
        "reference/python.md",
    ],
)
async def test_a_page_runs_as_written(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    # An indented block is a method, for the class in the block before it.
    programs = re.split(r"\0(?! )", "\0".join(blocks(page, "python")))
    transcripts = [block for block in blocks(page, "console") if block.startswith("$ sapper ")]
    assert any(programs) or transcripts
    for program in (program.replace("\0", "\n") for program in programs):
        for name in (name for mark, name in FILES.items() if mark in program):
            (tmp_path / name).write_text(program, encoding="utf-8")
        await asyncio.to_thread(
            exec, program.replace("ws://127.0.0.1:8765/ws", server.url), {"__name__": "__main__"}
        )
    for transcript in transcripts:
        command, shown = transcript.split("\n", 1)
        result = sapper(*shlex.split(command)[2:])
        # The header wraps differently in a wider terminal.
        assert result.code == 0
        assert sorted(result.out.replace("─", "").split()) == sorted(shown.replace("─", "").split())


def test_the_generated_references_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `python -m tools.references`"


def test_the_reference_covers_the_public_api():
    reference = (DOCS / "reference" / "python.md").read_text(encoding="utf-8")
    methods = [name for name in dir(public.BlockingClient) if not name.startswith("_")]
    assert [name for name in (*public.__all__, *methods) if not re.search(rf"\b{name}\b", reference)] == []


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        if not (target := page.parent / path if path else page).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
