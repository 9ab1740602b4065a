"""A document as one self-contained web page, without scripts."""

import base64
import re
from collections.abc import Mapping
from html import escape, unescape
from importlib.resources import files
from itertools import groupby

from sapper.reports.charts import render
from sapper_engine.document import Block, Chart, Document, Facts, Section, Table
from sapper_engine.errors import inert

_LONG_CELL = 24
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(document: Document, digests: Mapping[str, str]) -> str:
    """`digests` has the SHA-256 of each CSV file that is written with it."""
    verdict = document.verdict
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            *(f'<meta name="table" content="{sha} {escape(name)}">' for name, sha in digests.items()),
            _tag("title", document.title),
            f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>",
            "<header>",
            _tag("h1", document.title),
            _tag("p", document.subtitle),
            f'<p class="verdict">Verdict: {_tag("strong", verdict)}</p>' if verdict else "",
            "</header>\n<main>",
            *map(_section, document.sections),
            "</main>",
            _tag("footer", f"Written with this page: {', '.join(['report.json', *digests])}."),
            "</html>\n",
        ]
    )


def written_with(html: str) -> dict[str, str]:
    """The `digests` that a page was given."""
    found = re.findall(r'<meta name="table" content="(\w+) ([^"]+)">', html)
    return {unescape(name): digest for digest, name in found}


def _tag(name: str, text: str, style: str = "") -> str:
    style = text if text in ("pass", "fail") else style
    style = "text long" if name == "td" and len(text) > _LONG_CELL else style
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(inert(text))}</{name}>"


def _section(section: Section) -> str:
    parts = [_tag("h2", section.title)]
    for are_charts, blocks in groupby(section.blocks, key=lambda block: isinstance(block, Chart)):
        shown = "\n".join(map(_block, blocks))
        parts.append(f'<div class="charts">\n{shown}\n</div>' if are_charts else shown)
    return "\n".join(["<section>", *parts, "</section>"])


def _block(block: Block) -> str:
    match block:
        case str():
            return _tag("p", block)
        case Facts():
            pairs = (_tag("dt", label) + _tag("dd", value) for label, value in block.values.items())
            return "\n".join(["<dl>", *pairs, "</dl>"])
        case Table():
            return _table(block) if block.page and block.rows else ""
        case Chart():
            image = base64.b64encode(render(block)).decode()
            return (
                f"<figure>{_tag('h3', block.title)}"
                f'<img alt="{escape(inert(block.title))}" src="data:image/svg+xml;base64,{image}">'
                f"{_tag('figcaption', block.caption)}</figure>"
            )


def _table(table: Table) -> str:
    columns = {column: "text" if table.is_text(column) else "" for column in table.filled_columns()}
    head = "".join(_tag("th", column.title, style) for column, style in columns.items())
    body = "\n".join(
        f"<tr>{''.join(_tag('td', column.cell(row), style) for column, style in columns.items())}</tr>"
        for row in table.rows
    )
    return (
        f"{_tag('h3', table.caption) if table.caption else ''}"
        f'<div class="table" tabindex="0"><table>\n<thead><tr>{head}</tr></thead>\n'
        f"<tbody>\n{body}\n</tbody></table></div>"
    )
