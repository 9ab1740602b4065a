"""A document in the terminal."""

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from sapper_engine.document import Column, Document, Facts, Table
from sapper_engine.errors import inert

_STYLES = {"pass": "green", "fail": "bold red"}
_WIDTH = 80
_RULED = box.Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def show(document: Document) -> None:
    console = Console(highlight=False)
    # A narrower window wraps lines, which is better than a figure cut short.
    console.width = min(max(console.width, _WIDTH), 110)
    console.print(_text(document.title, "bold"))
    if document.subtitle:
        console.print(_text(document.subtitle))
    for section in document.sections:
        for block in section.blocks if section.terminal else ():
            if isinstance(block, str):
                console.print("", _text(block), sep="\n")
            elif isinstance(block, Facts):
                console.print("", _facts(block))
            elif isinstance(block, Table) and block.terminal and block.rows:
                console.print("", drawn(block, console))
    if verdict := document.verdict:
        console.print(Text.assemble("\nVerdict: ", _text(verdict)))


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text), style=style or _STYLES.get(text, ""))


def _facts(facts: Facts) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in facts.values.items():
        grid.add_row(_text(label), _text(value))
    return grid


def _least_width(table: Table, column: Column) -> int:
    return max(*(cell_len(inert(column.cell(row))) for row in table.rows), *map(len, column.title.split()), 1)


def drawn(table: Table, console: Console) -> rich.table.Table:
    columns = [column for column in table.filled_columns() if column.terminal]
    title = [table.caption] if table.caption else []
    if sum(_least_width(table, column) + 1 for column in columns) - 1 > console.width:
        # Options that every row shares are said once, above the table.
        for column in list(columns):
            first = table.rows[0].get(column.key)
            if isinstance(first, dict) and all(row.get(column.key) == first for row in table.rows):
                columns.remove(column)
                title.append(column.cell(table.rows[0]))
    cells = [[_text(column.cell(row)) for row in table.rows] for column in columns]
    widths = [_least_width(table, column) for column in columns]
    titled = [max(width, len(column.title)) for column, width in zip(columns, widths, strict=True)]
    spare = console.width - len(columns) + 1
    if sum(titled) <= spare:
        widths = titled
    # Figures are never folded: the widest text gives way.
    foldable = [place for place, column in enumerate(columns) if table.is_text(column)]
    while sum(widths) > spare and any(widths[place] > 8 for place in foldable):
        widths[max(foldable, key=widths.__getitem__)] -= 1
    roomy = sum(widths) + len(columns) - 1 <= spare
    grid = rich.table.Table(
        title=_text(": ".join(title)) if title else None,
        title_justify="left",
        box=_RULED,
        show_edge=False,
        pad_edge=False,
        padding=(0, int(roomy), 0, 0),
    )
    for column, width in zip(columns, widths, strict=True):
        grid.add_column(
            _text(column.title),
            width=width,
            overflow="fold",
            justify="left" if table.is_text(column) else "right",
        )
    for row in zip(*cells, strict=True):
        grid.add_row(*row)
    return grid
