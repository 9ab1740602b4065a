"""Checking the receipts of one connection as they come, so that they will convince a stranger later."""

from sapper_bots.referee.foul import Foul
from sapper_engine.protocol.receipts import BadReceipt, check_reply, check_request, open_receipt
from sapper_engine.rules.contract import Fields

# A message with any of these must be signed. `dropped` marks a page of history.
_SIGNED = frozenset({"commitment", "round", "balance", "table", "dropped", "receipt"})
_OVERTAKEN = 256


class Witness:
    def __init__(self) -> None:
        # A text that changes whenever the server's store may have lost writes.
        self.era: str | None = None
        # The key, the wallet and the connection, which the reply to `hello` fixes.
        self._origin: tuple[object, object, object] | None = None
        # All numbers up to this one have come, and so have these later ones.
        self._number = 0
        self._early: set[int] = set()
        self._has_seen_table = False

    def hear(self, request: Fields | None, message: Fields) -> None:
        """A receipt that is missing, or isn't true to this reply or event, is a foul."""
        if _SIGNED.isdisjoint(message):
            return
        try:
            self._check(request, message)
        except BadReceipt as flaw:
            asked = request and {name: value for name, value in request.items() if name != "token"}
            said = {name: value for name, value in message.items() if name != "token"}
            evidence = {"round": message.get("round"), "exchanges": [{"request": asked, "reply": said}]}
            raise Foul(str(flaw), evidence) from None

    def _check(self, request: Fields | None, message: Fields) -> None:
        if "receipt" not in message:
            raise BadReceipt("the server left out a receipt")
        key, receipt = open_receipt(message["receipt"])
        check_request(receipt, request)
        check_reply(receipt, message)
        if self._origin is None:
            wallet = player.get("id") if isinstance(player := message.get("player"), dict) else None
            self._origin = message.get("key"), wallet, message.get("connection")
        if key != self._origin[0]:
            raise BadReceipt("the receipt is from another key than the one that the server named")
        if (key, receipt.wallet, receipt.connection) != self._origin:
            raise BadReceipt("the receipt names another wallet or connection than `hello` did")
        self.era = receipt.era
        self._has_seen_table |= "table" in message
        self._count(receipt.number)

    def _count(self, number: int) -> None:
        """Only at a table can receipts come out of turn, when an event overtakes the replies of a frame."""
        leeway = _OVERTAKEN if self._has_seen_table else 0
        if number in self._early or not self._number < number <= self._number + 1 + leeway:
            raise BadReceipt(f"receipt number {number} came in place of number {self._number + 1}")
        self._early.add(number)
        while self._number + 1 in self._early:
            self._number += 1
            self._early.remove(self._number)
