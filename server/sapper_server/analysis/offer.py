"""The games that a server offers, and the options and stakes at which a round of one may start."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from sapper_engine.errors import GameError, Refused
from sapper_engine.games.catalogue import find
from sapper_engine.maths.edge_check import Edge
from sapper_engine.protocol.showing import show_game
from sapper_engine.rules.rules import Rules, Terms
from sapper_engine.rules.variant import Variant
from sapper_server.analysis.edge_checks import EdgeChecks, likeliest_first, needs_checks
from sapper_server.analysis.pool import Pool
from sapper_server.analysis.turns import Party
from sapper_server.monitoring import log
from sapper_server.store import Store
from sapper_server.store.books.games import GameRecords, Stop, version_of
from sapper_server.tasks import persistently

# For each game. What is left over is checked when a player first asks for it.
_BACKGROUND_SECONDS = 60


class Unchecked(Refused):
    """`Offer.check` can settle it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            "busy", f"the server is still checking {name} at these options: ask again shortly", 1
        )


class StopsChanged(msgspec.Struct):
    """Spares the other workers the wait for their next look at the store."""


class Offer:
    def __init__(self, variants: Mapping[str, Variant], store: Store, pool: Pool, states: int) -> None:
        self.variants = variants
        self.pool = pool
        self.published = [show_game(variant) for variant in variants.values()]
        self.versions = {name: version_of(variant) for name, variant in variants.items()}
        # The games that could have an edge which the operator has not allowed.
        self.doubtful = {name for name, variant in variants.items() if needs_checks(variant)}
        self.stopped: dict[str, Stop] = {}
        self.refused: dict[str, list[str]] = {name: [] for name in variants}
        self._store, self._records = store, GameRecords(store.client)
        self._checks = EdgeChecks(store, pool, states)
        self._unstored: dict[str, Stop] = {}
        self._refreshing, self._has_stops = asyncio.Lock(), asyncio.Event()
        store.bus.on(StopsChanged, lambda _: store.tasks.spawn(self.refresh()))

    async def start(self) -> None:
        await persistently(self.refresh)
        self._store.tasks.every(1, self.refresh)
        self._store.tasks.spawn(self._check_ahead())

    def rules(self, name: str, options: Mapping[str, int], stake: int) -> Rules:
        """For a new round."""
        rules = self.any_rules(name, options, stake)
        if not self._has_stops.is_set():
            raise Unchecked(name)
        if name in self.doubtful:
            if (edge := self._checks.known(rules)) is None:
                raise Unchecked(name)
            if edge is Edge.FOUND:
                raise Refused(
                    "bad_option",
                    f"{name} is not offered at these options and this stake, which pay over 100%",
                )
        return rules

    def any_rules(self, name: str, options: Mapping[str, int], stake: int) -> Rules:
        """Whether or not they have been checked."""
        self._refuse_if_stopped(name)
        try:
            return find(self.variants, name).rules(options, stake)
        except GameError as error:
            self.close(name, Stop("mistake", str(error)))
            raise

    async def check(
        self, party: Party, name: str, options: Mapping[str, int], stake: int, seconds: float | None = None
    ) -> Rules:
        """As `rules`, but it waits a while for a check that has yet to be made."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds or self.pool.seconds):
                await self._has_stops.wait()
                if name in self.doubtful:
                    await self._learn(party, self.any_rules(name, options, stake))
        return self.rules(name, options, stake)

    def has(self, variant: Terms) -> bool:
        """Whether that game is on offer, with those settings."""
        offered = self.variants.get(variant.name)
        return offered is not None and (offered.source, offered.settings) == (
            variant.source,
            variant.settings,
        )

    def stop(self, rules: Rules, error: GameError) -> None:
        """Otherwise a player could steer each bad hand into the mistake, and have the stake back."""
        if self.has(rules.variant):
            self.close(rules.name, Stop("mistake", str(error)))

    def close(self, name: str, stop: Stop) -> None:
        """At once here, and on every other worker as soon as the store has it."""
        if name not in self.stopped:
            mend = f"change its file or settings, or run `sapper reopen {name}`"
            log.warning("stopped a game", game=name, cause=stop.cause, detail=stop.detail, mend=mend)
            self.stopped[name] = self._unstored[name] = stop
            self._store.tasks.spawn(self.refresh())

    async def refresh(self) -> None:
        """Store the stops that were made here, and learn of those that were made or lifted elsewhere."""
        async with self._refreshing:
            for name in list(self._unstored):
                await self._records.stop(self.versions[name], self._unstored[name])
                del self._unstored[name]
                self._store.bus.broadcast(StopsChanged())
            standings = await self._records.standings(list(self.versions.values()))
            self.stopped = dict(self._unstored)
            for name, (stop, refused) in zip(self.versions, standings, strict=True):
                self.refused[name] = refused if name in self.doubtful else []
                if stop and (stop.cause == "mistake" or name in self.doubtful):
                    self.stopped[name] = stop
            self._has_stops.set()

    def _refuse_if_stopped(self, name: str) -> None:
        if stop := self.stopped.get(name):
            raise Refused("game_error", f"{name} takes no new rounds until it is mended: {stop.because}")

    async def _learn(self, party: Party, rules: Rules) -> None:
        try:
            await self._checks.learn(party, rules)
        except GameError as error:
            self.stop(rules, error)
            self._refuse_if_stopped(rules.name)

    async def _check_ahead(self) -> None:
        for name in sorted(self.doubtful - self.stopped.keys()):
            if await self._records.claim_checking(self.versions[name], _BACKGROUND_SECONDS):
                with suppress(TimeoutError, Refused, GameError):
                    async with asyncio.timeout(_BACKGROUND_SECONDS):
                        for rules in likeliest_first(self.variants[name]):
                            await self._learn(self, rules)
                            await asyncio.sleep(0)
