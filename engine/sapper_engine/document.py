"""What a report is made of, whatever it is shown on. A game lays out its own figures in these too."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sapper_engine.formats import plain
from sapper_engine.rules.contract import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Column:
    """One field of a table's rows. People see it through `show`; the CSV has the value itself."""

    key: str
    title: str
    show: Callable[[Any], str] = plain
    # False keeps it out of the terminal, which has 80 columns.
    terminal: bool = True

    def cell(self, row: Fields) -> str:
        value = row.get(self.key)
        return "–" if value is None else self.show(value)


@dataclass(frozen=True)
class Table:
    """Saved as `{name}.csv`, where a pair of numbers becomes `{key}_low` and `{key}_high`."""

    name: str
    columns: Sequence[Column]
    rows: Sequence[Fields]
    caption: str = ""
    terminal: bool = True
    # False leaves a long table to its CSV.
    page: bool = True

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    def filled_columns(self) -> list[Column]:
        """The columns that have something to show."""
        return [
            column
            for column in self.columns
            if any(row.get(column.key) not in (None, {}) for row in self.rows)
        ]

    def is_text(self, column: Column) -> bool:
        return any(isinstance(row.get(column.key), str | dict) for row in self.rows)


@dataclass(frozen=True)
class Facts:
    """Labelled values, one a line."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Chart:
    """`draw` gets styled matplotlib axes, only when a page is written. The size is in inches."""

    title: str
    caption: str
    draw: Callable[["Axes"], None]
    height: float = 3.3


Block = str | Facts | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    terminal: bool = True


@dataclass(frozen=True)
class Document:
    """`data` is what `--json` prints and report.json holds. Its `verdict`, if any, heads the page."""

    title: str
    data: Fields
    sections: Sequence[Section]
    subtitle: str = ""
    # What people are told in place of the verdict, if that alone would mislead them.
    worded_verdict: str = ""

    @property
    def verdict(self) -> str | None:
        return self.worded_verdict or self.data.get("verdict")

    def tables(self) -> list[Table]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Table)]
