"""`sapper reopen`: lifting a game's stops, under all its settings and versions."""

from sapper.reports import Document, Section
from sapper_engine.errors import SapperError, inert, quoted
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books import evidence
from sapper_server.store.books.games import GameRecords, Stop, name_in
from sapper_server.store.visit import visit
from sapper_server.tasks import patiently


def reopened(settings: Settings, game: str) -> Document:
    async def lift(store: Store) -> list[Stop]:
        records = GameRecords(store.client)
        stopped = await patiently(records.stopped())
        stops = {version: stop for version, stop in stopped.items() if name_in(version) == game}
        if not stops:
            others = ", ".join(sorted(set(map(name_in, stopped)))) or "none"
            raise SapperError(f"no game {quoted(game)} is stopped. The stopped games are: {inert(others)}")
        if any(stop.cause == "edge" for stop in stops.values()):
            # Otherwise the same evidence would close it again at once.
            await patiently(evidence.reset(store.client, game))
        for version in stops:
            await patiently(records.reopen(version))
        return list(stops.values())

    stops = visit(settings, "reopen", lift)
    lines = [
        f"{game} takes rounds again, on every server of this store within a second.",
        *(f"It had been stopped for this: {inert(stop.detail)}." for stop in stops),
    ]
    data = {"game": game, "stops": [{"cause": stop.cause, "detail": stop.detail} for stop in stops]}
    return Document("Reopened", data, [Section("", [*lines])])
