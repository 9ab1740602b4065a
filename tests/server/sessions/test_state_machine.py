"""Random play, takeovers, restarts and lost replies, held against a model of one wallet."""

import asyncio
import socket
from contextlib import AsyncExitStack
from fractions import Fraction
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from sapper_server.settings import Limits, Settings
from sapper_server.store.books.reconcile import reconcile
from sapper_server.store.opening import open_for_serving
from sapper_server.worker import running
from tests.chaos.proxy import Proxy
from tests.server.oracle import THREE_MINES, mines_of, sha256
from tests.server.wire import COIN, eventually, player

PATTERN = {"pattern": Variant(SHIPPED["pattern"])}
moves = st.one_of(
    st.builds(
        lambda coins: {"op": "start", "game": "pattern", "stake": coins * COIN},
        st.sampled_from([0, 1, 7, 500, 995]),
    ),
    st.builds(lambda cell: {"op": "reveal", "cell": cell}, st.integers(0, 16)),
    st.sampled_from([{"op": "bank"}, {"op": "refill"}]),
)


class Model:
    def __init__(self):
        self.balance, self.ended, self.stake = 1000 * COIN, [], 0

    def support(self, *more):
        return sum(not {*self.revealed, *more} & set(board) for board in THREE_MINES)

    def quote(self):
        return int(Fraction(96, 100) * self.stake * 524 / self.support())

    def end(self, status, payout):
        self.balance += payout
        self.ended.insert(0, (status, payout))
        self.stake = 0

    def play(self, move, seed):
        """The error code that the rules give, if any."""
        if move["op"] == "refill":
            if self.stake or self.balance >= 10 * COIN:
                return "cannot_refill"
            self.balance = 1000 * COIN + self.balance % COIN
        elif move["op"] == "start":
            if self.stake or not 0 < move["stake"] <= self.balance:
                return "round_open" if self.stake else "insufficient_funds" if move["stake"] else "bad_stake"
            self.stake, self.mines, self.revealed = move["stake"], mines_of(seed), []
            self.balance -= self.stake
        elif not self.stake:
            return "no_round"
        elif move["op"] == "bank":
            if not self.revealed:
                return "cannot_bank"
            self.end("banked", self.quote())
        elif move["cell"] in (*self.revealed, 16) or not self.support(move["cell"]):
            return "bad_cell"
        elif move["cell"] in self.mines:
            self.end("lost", 0)
        else:
            self.revealed.append(move["cell"])
            if self.support() == 1 and len(self.revealed) == 13:
                self.end("banked", self.quote())
        return None


class Wallet(RuleBasedStateMachine):
    def __init__(self, db, redis_url):
        super().__init__()
        db.flushall()
        self.runner, self.model, self.seeds = asyncio.Runner(), Model(), {}
        self.run, self.stack = self.runner.run, AsyncExitStack()
        self.proxy = self.run(self.stack.enter_async_context(Proxy(redis_url)))
        self.servers = [self.run(self.serve()) for _ in range(2)]
        self.me, self.where = self.run(player(self.servers[0])), 0
        self.commitment = self.me.hello["commitment"]

    def new_seed(self):
        seed = sha256(str(len(self.seeds)))
        self.seeds[sha256(seed)] = seed
        return seed

    async def serve(self):
        stack = await self.stack.enter_async_context(AsyncExitStack())
        listening = socket.create_server(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{listening.getsockname()[1]}/ws"
        tight = Settings(durable=False, limits=Limits(ledger_entries=6))
        endpoint, keys = await open_for_serving(self.proxy.url, tight)
        worker = await stack.enter_async_context(
            running(tight, PATTERN, endpoint, listening, keys=keys, new_seed=self.new_seed)
        )
        return SimpleNamespace(url=url, worker=worker, stop=stack.aclose)

    def reconnect(self, where, resume):
        model, before = self.model, self.commitment
        self.me = self.run(player(self.servers[where], self.me.token, hello={"resume": resume}))
        self.where, self.commitment = where, self.me.hello["commitment"]
        assert ("round" in self.me.hello) == bool(model.stake)
        if model.stake and not resume:
            model.end(*("banked", model.quote()) if model.revealed else ("voided", model.stake))
        else:
            assert self.commitment == before

    @rule(batch=st.lists(moves, min_size=1, max_size=6), lose_reply=st.booleans())
    def play(self, batch, lose_reply):
        if lose_reply:
            self.proxy.lose_reply_to(b'["')
        for move, reply in zip(batch, self.run(self.me.frame(batch)), strict=True):
            assert reply.get("error", {}).get("code") == self.model.play(move, self.seeds[self.commitment])
            assert reply.get("balance", self.model.balance) == self.model.balance
            self.commitment = reply.get("commitment", self.commitment)

    @rule(where=st.integers(0, 1), hang_up=st.booleans(), resume=st.booleans())
    def move_to_another_connection(self, where, hang_up, resume):
        if hang_up:
            self.me.socket.transport.abort()
        self.reconnect(where, resume)

    @rule(resume=st.booleans())
    def restart_the_server(self, resume):
        self.run(self.servers[self.where].stop())
        self.servers[self.where] = self.run(self.serve())
        self.reconnect(self.where, resume)

    @invariant()
    def the_store_agrees_with_the_model(self):
        result = self.run(reconcile(self.servers[0].worker.store))
        assert (result.differences, result.balance) == ({}, self.model.balance)
        assert result.open_rounds == bool(self.model.stake)
        history = self.run(self.me.ask("history", limit=2))["rounds"]
        assert [(round["status"], round["payout"]) for round in history][:1] == self.model.ended[:1]

    def teardown(self):
        self.run(self.me.socket.close())
        self.run(eventually(lambda: not any(server.worker.ownership.owners for server in self.servers)))
        self.run(self.stack.aclose())
        self.runner.close()


def test_a_wallet_follows_its_model(db, redis_url):
    examples = settings().max_examples // 16
    run_state_machine_as_test(
        lambda: Wallet(db, redis_url), settings=settings(max_examples=examples, stateful_step_count=25)
    )
