"""The server that a competent programmer writes first, to hold Sapper against.

It has websockets' and asyncio's defaults, filters the boards with numpy at each reveal, and awaits one Redis
script for each change of money. It plays `pattern` only, and has none of Sapper's checks, limits or metrics.

    python -m loadtest.bench.baseline REDIS_URL
"""

import asyncio
import json
import secrets
import sys
from contextlib import suppress
from functools import cache

import msgpack
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from redis.asyncio import Redis
from redis.commands.core import AsyncScript
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import below, commit, words
from sapper_engine.rules.money import OPENING_BALANCE

_CHANGE_MONEY = """
if tonumber(redis.call('GET', KEYS[1]) or 0) + tonumber(ARGV[1]) < 0 then
    return redis.error_reply('insufficient funds')
end
redis.call('RPUSH', KEYS[2], ARGV[2])
return redis.call('INCRBY', KEYS[1], ARGV[1])
"""
_BITS = 1 << np.arange(16, dtype=np.uint16)


@cache
def legal_boards(mines: int) -> NDArray[np.uint16]:
    """Those on which no 2×2 square holds exactly three mines, as masks."""
    boards = np.arange(1 << 16, dtype=np.uint16)
    grids = (boards[:, None] & _BITS > 0).reshape(-1, 4, 4)
    squares = sliding_window_view(grids, (2, 2), axis=(1, 2)).sum(axis=(3, 4))
    return boards.compress((np.bitwise_count(boards) == mines) & (squares != 3).all(axis=(1, 2)))


class PlainSession:
    def __init__(self, change_money: AsyncScript) -> None:
        self.change_money = change_money
        self.id = secrets.token_hex(8)
        self.seed = secrets.token_hex(32)
        self.round: Fields = {}

    async def answer(self, request: Fields) -> Fields:
        match request["op"]:
            case "hello":
                await self.pay(OPENING_BALANCE)
                wallet = {
                    "protocol": 1,
                    "player": {"id": self.id},
                    "token": self.id,
                    "connection": self.id,
                    "key": "",
                }
                return {"ok": True, **wallet, "balance": self.balance, "commitment": commit(self.seed)}
            case "start":
                return await self.start(request)
            case "reveal" if self.round:
                return await self.reveal(request["cell"])
            case "bank" if self.round:
                return await self.end("banked", self.round["quote"])
        return {"ok": False, "error": {"code": "no_round", "message": "no round is open"}}

    async def start(self, request: Fields) -> Fields:
        self.support = legal_boards(request["options"]["mines"])
        self.pot = request["stake"] * len(self.support) * 96 // 100
        self.client_seed = request["client_seed"]
        self.board = int(self.support[below(words(self.seed, self.client_seed), len(self.support))])
        self.round = {name: request[name] for name in ("game", "options", "stake")}
        self.round.update(id=secrets.token_hex(8), status="open", revealed=[], quote=0)
        await self.pay(-request["stake"])
        return self.show()

    async def reveal(self, cell: int) -> Fields:
        if self.board >> cell & 1:
            return await self.end("lost", 0)
        self.support = self.support[self.support >> cell & 1 == 0]
        self.round["revealed"].append(cell)
        self.round["quote"] = self.pot // len(self.support)
        return self.show()

    def show(self) -> Fields:
        may_be_safe = np.flatnonzero((self.support[:, None] & _BITS == 0).any(axis=0)).tolist()
        eligible = [cell for cell in may_be_safe if cell not in self.round["revealed"]]
        shown = {**self.round, "eligible": eligible, "support": len(self.support)}
        return {"ok": True, "round": shown, "balance": self.balance}

    async def end(self, status: str, payout: int) -> Fields:
        mines = [cell for cell in range(16) if self.board >> cell & 1]
        self.round.update(status=status, payout=payout, mines=mines)
        seeds = {"server_seed": self.seed, "client_seed": self.client_seed}
        self.round["proof"] = {**seeds, "nonce": 0, "commitment": commit(self.seed)}
        await self.pay(payout)
        ended, self.round, self.seed = self.round, {}, secrets.token_hex(32)
        return {"ok": True, "round": ended, "balance": self.balance, "commitment": commit(self.seed)}

    async def pay(self, amount: int) -> None:
        entry = json.dumps({"amount": amount, **self.round})
        self.balance = await self.change_money([f"balance:{self.id}", f"ledger:{self.id}"], [amount, entry])


async def main(redis_url: str) -> None:
    change_money = Redis.from_url(redis_url).register_script(_CHANGE_MONEY)

    async def play(connection: ServerConnection) -> None:
        session = PlainSession(change_money)
        with suppress(ConnectionClosed):
            async for frame in connection:
                match msgpack.unpackb(frame):
                    case list(batch):
                        await connection.send(msgpack.packb([await session.answer(each) for each in batch]))
                    case request:
                        await connection.send(msgpack.packb(await session.answer(request)))

    async with serve(play, "127.0.0.1", 0) as server:
        print(f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}/ws", flush=True)
        # Until the benchmark closes our input, or dies.
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
