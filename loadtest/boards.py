"""Following a table's board from its events."""

from sapper_engine.rules.contract import Fields

SEATS = 4


def has_ended(table: Fields, commitment: str) -> bool:
    return table["last"] is not None and table["last"]["proof"]["commitment"] == commitment


def shows_reveal(table: Fields, commitment: str, number: int) -> bool:
    """Whether the table shows a board's `number`th reveal. One that ends the board shows only in `last`."""
    if table["commitment"] == commitment:
        return len(table["revealed"]) >= number
    return has_ended(table, commitment)
