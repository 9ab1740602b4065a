"""Text in a CSV file, written so that a spreadsheet leaves it as text, and read back exactly."""

import re

from sapper_engine.errors import inert
from sapper_engine.formats import plain

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# What a spreadsheet takes for a formula, an error, a truth value, a number, an amount, a date or a time.
_CONVERTED = re.compile(
    rf"\s*(?:[-=+@'#＝＋－＠].*|true\s*|false\s*|(?=.*\d)(?>{_MONTHS}|[ap]m?\b|e(?=[-+]?\d)|[\W\d])++)",
    re.IGNORECASE | re.DOTALL,
)
# Where the semicolon separates cells, what follows it would begin one.
_HIDDEN_FORMULA = re.compile(r""";(?=[\s"]*[-=+@])""")
_ESCAPE = re.compile(r"\\(?:[\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def csv_cell(value: object) -> object:
    """Text that would not stay as it is gets an apostrophe in front, and escapes as in Python."""
    if value is None or isinstance(value, int | float):
        return value
    text = plain(value)
    if text.isprintable() and not _CONVERTED.fullmatch(text) and not _HIDDEN_FORMULA.search(text):
        return text
    return "'" + _HIDDEN_FORMULA.sub(r"\\x3b", inert(text.replace("\\", "\\\\")))


def cell_text(cell: str) -> str:
    """The text that `csv_cell` was given."""
    if not cell.startswith("'"):
        return cell
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), cell[1:])
