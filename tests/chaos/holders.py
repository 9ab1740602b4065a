"""Players who keep a round open through each fault. They use none of our clients' code."""

import asyncio
from contextlib import suppress

from websockets.exceptions import WebSocketException

from tests.server.wire import player

CUT_OFF = (AssertionError, OSError, WebSocketException)
# A round that is resumed has no last move to show.
_OF_THE_LAST_MOVE = {"lead_up": None}


class Holder:
    def __init__(self, number):
        self._number, self._visits, self._wire = number, number, None
        self.token = self.id = None

    async def hold(self, servers):
        """Open a round: some ahead and free to bank, and some at a first card. Some then drop their line."""
        while True:
            with suppress(*CUT_OFF):
                # Without `resume`, this ends the round before.
                wire = await self._come_to(servers)
                opened = await (wire.open_safely() if self._number % 2 else wire.start("hilo"))
                if opened["round"]["status"] == "open":
                    break
            await asyncio.sleep(0.05)
        self._shown = opened["round"]
        if self._number % 4 < 2:
            self.drop()

    async def find(self, servers):
        """What has become of the round: `resumed`, `store_went_back`, or else what is wrong."""
        while True:
            with suppress(*CUT_OFF):
                wire = await self._come_to(servers, resume=True)
                found = wire.hello.get("round") or (await wire.ask("history", limit=1))["rounds"][0]
                break
            await asyncio.sleep(0.05)
        shown = self._shown
        if found | _OF_THE_LAST_MOVE == shown | _OF_THE_LAST_MOVE:
            return "resumed"
        owed = ("banked", shown["quote"]) if shown["can_bank"] else ("voided", shown["stake"])
        ending = found["id"], found.get("reason"), found["status"], found.get("payout")
        if ending == (shown["id"], "store_went_back", *owed):
            return "store_went_back"
        return f"a round that was shown as {shown} came back as {found}"

    async def leave(self, servers):
        """On purpose, which ends the round."""
        await self.find(servers)
        await self._wire.socket.close()

    def drop(self):
        if self._wire:
            self._wire.socket.transport.abort()

    async def _come_to(self, servers, **hello):
        self._visits += 1
        wire = await player(servers[self._visits // 2 % len(servers)], self.token, hello=hello)
        self.drop()
        self._wire, self.token, self.id = wire, wire.token, wire.id
        if wire.hello["balance"] < 10**6 and not hello:
            await wire.ask("refill")
        return wire
