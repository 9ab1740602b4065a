"""`sapper monitor`: the RTP monitor's evidence, as the store has it."""

from collections.abc import Mapping

from sapper.reports import Column, Document, Section, Table, count, percent, span, verdict
from sapper.reports.formats import moment
from sapper_engine.errors import SapperError, quoted
from sapper_engine.rules.variant import Variant
from sapper_server.monitoring.evidence import Evidence
from sapper_server.monitoring.monitor import alpha_among
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books import evidence
from sapper_server.store.visit import patiently, visit

_COLUMNS = (
    Column("game", "game"),
    Column("since", "since, UTC", moment),
    Column("rounds", "rounds", count),
    Column("expected_rtp", "expected", percent(1)),
    Column("scored_rtp", "scored", percent(1)),
    Column("band", "band", span(1)),
    Column("verdict", "verdict"),
)


def readings(settings: Settings, games: Mapping[str, Variant], reset: str | None) -> Document:
    async def read(store: Store) -> dict[str, Evidence]:
        if reset is not None:
            had_any = await patiently(evidence.reset(store.client, None if reset == "all" else reset))
            if not (had_any or reset in ("all", *games)):
                raise SapperError(f"there is no game {quoted(reset)}: choose from all, {', '.join(games)}")
        return await patiently(evidence.stored_evidence(store.client))

    stored, alpha = visit(settings, "monitor", read), alpha_among(len(games))
    current = {name: stored.pop(evidence.field_of(game), Evidence(0, {})) for name, game in games.items()}
    found = {name: each.report(alpha)._asdict() for name, each in current.items()}
    rows = [{"game": name, **each, "verdict": verdict(not each["alarm"])} for name, each in found.items()]
    others = sorted({field.rpartition(":")[0] for field in stored})
    note = f"Not shown: evidence of {', '.join(others)} under other settings. Give the server's own --config."
    data = {"games": found, "verdict": verdict(not any(each.alarm for each in current.values()))}
    return Document(
        "RTP monitor", data, [Section("", [Table("games", _COLUMNS, rows), *[note] * bool(others)])]
    )
