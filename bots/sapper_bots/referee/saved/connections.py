"""What the receipts of one connection must agree on.

Anyone can leave a receipt out of a file. So nothing is concluded across a gap in their numbers.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sapper_engine.protocol.receipts import Receipt
from sapper_engine.rules.contract import Fields

_STAKING = ("start", "repeat")
_SOLO = (*_STAKING, "move", "reveal", "bank")


class Statement(NamedTuple):
    """A receipt whose signature is good, and the thumbprint of its key."""

    key: str
    receipt: Receipt

    @property
    def solo_request(self) -> Fields | None:
        """The request, if it staked or moved in a solo round, and was accepted."""
        request, reply = self.receipt.request, self.receipt.reply
        is_solo = request and request.get("op") in _SOLO and reply.get("ok") is True and "table" not in reply
        return request if is_solo else None


class Contradiction(NamedTuple):
    key: str
    message: str


def in_order(statements: Iterable[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda each: (each.key, each.receipt.connection, each.receipt.number))


def contradictions(statements: list[Statement]) -> Iterator[Contradiction]:
    """Among different statements that are `in_order`."""
    for _, of_one_connection in groupby(statements, lambda each: (each.key, each.receipt.connection)):
        known, number = _Known(), None
        for statement in of_one_connection:
            receipt = statement.receipt
            place = f"receipt {receipt.number} of connection {receipt.connection[:64]}"
            if receipt.number == number:
                yield Contradiction(statement.key, f"there are two different versions of {place}")
            if receipt.number - 1 != number:
                known = _Known()
            if (request := statement.solo_request) and (fault := known.against(request, receipt.reply)):
                yield Contradiction(statement.key, f"in {place}, {fault}")
            known.learn(receipt.reply)
            number = receipt.number


def with_commitments(statements: list[Statement]) -> Iterator[tuple[Statement, Fields | None]]:
    """Each with its solo request. One that named no commitment gets the last that was shown before it."""
    commitment, last = None, None
    for statement in statements:
        receipt, request = statement.receipt, statement.solo_request
        if last != (statement.key, receipt.connection, receipt.number - 1):
            commitment = None
        if request and request["op"] in _STAKING and not request.get("commitment"):
            request = request | {"commitment": commitment}
        yield statement, request
        commitment = receipt.reply.get("commitment", commitment)
        last = (statement.key, receipt.connection, receipt.number)


class _Known:
    """The balance, and what the open round has taken, as far as an unbroken run of receipts shows them."""

    def __init__(self) -> None:
        self._balance: int | None = None
        self._taken: int | None = None

    def learn(self, reply: Fields) -> None:
        self._balance = _amount(reply, "balance", self._balance)
        if isinstance(shown := reply.get("round"), dict):
            self._taken = _staked(shown) if shown.get("status") == "open" else None

    def against(self, request: Fields, reply: Fields) -> str | None:
        before = 0 if request["op"] in _STAKING else self._taken
        if self._balance is None or before is None:
            return None
        owed = self._balance + before
        if isinstance(shown := reply.get("round"), dict):
            owed += (_amount(shown, "payout") or 0) - (_staked(shown) or 0)
        if isinstance(payouts := reply.get("payouts"), list) and all(type(paid) is int for paid in payouts):
            owed += sum(payouts) - (_amount(reply, "staked") or len(payouts) * (_staked(request) or 0))
        # More than is owed wrongs nobody, and can be a table's late refund.
        if (told := _amount(reply, "balance")) is not None and told < owed:
            return f"the balance is {told} micros, but the receipt before it and this round make it {owed}"
        return None


def _staked(fields: Fields) -> int | None:
    return _amount(fields, "staked", _amount(fields, "stake"))


def _amount(fields: Fields, name: str, otherwise: int | None = None) -> int | None:
    return value if type(value := fields.get(name)) is int else otherwise
