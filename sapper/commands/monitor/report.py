"""`sapper monitor`: the RTP monitor's evidence, and the games that are stopped, as the store has them."""

from collections.abc import Iterator, Mapping

from sapper.reports import Column, Document, Section, Table, count, percent, span, verdict
from sapper.reports.formats import moment
from sapper_engine.errors import SapperError, inert, quoted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.wording import TOO_FEW
from sapper_server.monitoring.evidence import Evidence, alpha_among
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books import evidence
from sapper_server.store.books.games import GameRecords, Standing, name_in, version_of
from sapper_server.store.visit import visit
from sapper_server.tasks import patiently

_COLUMNS = (
    Column("game", "game"),
    Column("since", "since, UTC", lambda at: moment(at)[:10]),
    Column("rounds", "rounds", count),
    Column("expected_rtp", "expected", percent(1)),
    Column("scored_rtp", "scored", percent(1)),
    Column("band", "band", span(1)),
    Column("verdict", "verdict"),
)


def readings(settings: Settings, games: Mapping[str, Variant], reset: str | None) -> Document:
    versions = [version_of(game) for game in games.values()]

    async def read(store: Store) -> tuple[dict[str, Evidence], list[Standing]]:
        if reset is not None:
            had_any = await patiently(evidence.reset(store.client, None if reset == "all" else reset))
            if not (had_any or reset in ("all", *games)):
                raise SapperError(f"there is no game {quoted(reset)}: choose from all, {', '.join(games)}")
        stored = await patiently(evidence.stored_evidence(store.client))
        return stored, await patiently(GameRecords(store.client).standings(versions))

    (stored, standings), alpha = visit(settings, "monitor", read), alpha_among(len(games))
    found, rows = {}, []
    for name, version, (stop, refused) in zip(games, versions, standings, strict=True):
        known = stored.pop(version, Evidence(0, {}))
        reading = known.report(alpha)
        found[name] = reading._asdict() | {
            "rounds_needed": known.rounds_needed(alpha),
            "stopped": stop and stop.detail,
            "refused": refused,
        }
        rows.append({"game": name, **reading._asdict(), "verdict": reading.verdict})
    notes = [inert(note) for name, each in found.items() for note in _notes(name, each)]
    if all(row["verdict"] == TOO_FEW for row in rows):
        notes.append(f"There is no alarm, but there are {TOO_FEW} whether any game pays what it should.")
    if others := ", ".join(sorted(set(map(name_in, stored)))):
        notes.append(
            f"Not shown: evidence of {others} under other settings or files: give --config or --game."
        )
    data = {"games": found, "verdict": verdict(not any(each["alarm"] for each in found.values()))}
    return Document("RTP monitor", data, [Section("", [Table("games", _COLUMNS, rows), *notes])])


def _notes(name: str, found: Fields) -> Iterator[str]:
    if interval := found["expected_interval"]:
        yield f"The expected return of {name} is an estimate, with a 95% interval of {span(1)(interval)}."
    if needed := found["rounds_needed"]:
        yield f"{name} needs about {needed:,} more rounds for a verdict."
    if stopped := found["stopped"]:
        yield f"{name} is stopped: {stopped}. Mend it, or run `sapper reopen {name}`."
    for refused in found["refused"]:
        yield f"Refused: {refused}."
