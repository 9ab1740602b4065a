"""The part of a report that says how to get it again, and what it does and does not show."""

import hashlib
import json
import shlex
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import sapper_engine
from sapper.commands.audit.request import Request
from sapper.commands.audit.trial import Trial
from sapper.loading.options import TypedOptions
from sapper.reports import Column, Facts, Section, Table
from sapper_engine.errors import Refused
from sapper_engine.formats import counted
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import MAX_STATES
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.streams import stream_key

SCOPE = (
    "Agreement is evidence that the simulator, the engine and the model are consistent with each other. "
    "It is not a certification, and it says nothing about any particular server."
)


def now() -> datetime:
    return datetime.now(UTC)


def record(variant: Variant, request: Request, trial: Trial, started: datetime) -> Fields:
    """A report's `reproduce`, as of now."""
    ended, sources, rules = now(), source_hashes(), trial.lineup.rows[0][0]
    settings, source = variant.settings, variant.source
    options = dict(request.options)
    for name, typed in options.items():
        # A list or a range stays as it was typed.
        with suppress(Refused):
            options[name] = variant.read_option(name, typed)
    return {
        "command": _command(request, rules, options),
        "game": rules.name,
        **({"source": source} if source else {}),
        "options": options,
        "stake": rules.stake,
        "policies": list(request.policies),
        "seed": trial.seed,
        "rounds": request.rounds,
        "deals": request.deals,
        "states": request.method.states,
        "streams": [
            {"name": stream.name, "key": stream_key(trial.seed, stream.name).hex(), "rounds": stream.rounds}
            for stream in trial.streams
        ],
        "interrupted": any(stream.rounds != request.rounds for stream in trial.streams),
        "version": version("sapper"),
        "settings": settings,
        "settings_sha256": _fingerprint(settings),
        "engine_sha256": _fingerprint(sources),
        "sources": sources,
        "started": started.isoformat(timespec="seconds"),
        "ended": ended.isoformat(timespec="seconds"),
        "seconds": round((ended - started).total_seconds(), 2),
    }


def source_hashes() -> dict[str, str]:
    """The SHA-256 of each of the engine's files. Line ends count as LF, so that Windows agrees."""
    root = Path(sapper_engine.__file__).parent
    files = {
        path.relative_to(root).as_posix(): path
        for path in root.rglob("*")
        if path.suffix in (".py", ".json", ".toml")
    }
    return {
        name: hashlib.sha256(files[name].read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for name in sorted(files)
    }


def subtitle(record: Fields) -> str:
    streams = record["streams"]
    return (
        f"{counted(sum(stream['rounds'] for stream in streams), 'round')} on "
        f"{counted(len(streams), 'stream')} at a stake of {format_coins(record['stake'])}, "
        f"in {record['seconds']:.1f} s{'. Interrupted before its end' if record['interrupted'] else ''}."
    )


def sections(record: Fields) -> list[Section]:
    source = record.get("source")
    facts = {
        "Command": record["command"],
        "Check": "sapper audit --check report.json" + (" --game FILE.py" if source else ""),
        "Seed": record["seed"],
        **{f"Key of {stream['name']}": stream["key"] for stream in record["streams"]},
        "Version": record["version"],
        "Settings": _canonical(record["settings"]),
        **({"SHA-256 of the game's file": source} if source else {}),
        "SHA-256 of the settings": record["settings_sha256"],
        "SHA-256 of the engine": record["engine_sha256"],
        "Started": record["started"],
        "Ended": record["ended"],
    }
    sources = Table(
        "sources",
        (Column("file", "file"), Column("sha256", "SHA-256")),
        [{"file": name, "sha256": digest} for name, digest in record["sources"].items()],
        page=False,
    )
    method = (
        "A stream's key is the SHA-256 of SEED/NAME. Its words are the AES-256-CTR keystream from a counter "
        "of zero, read as little-endian 32-bit integers. The hash of each engine file is in sources.csv."
    )
    return [
        Section("How to reproduce it", [Facts(facts), method, sources], terminal=False),
        Section("Scope", [SCOPE]),
    ]


def _command(request: Request, rules: Rules, options: TypedOptions) -> str:
    flags: list[tuple[str, object]] = [
        ("game", request.game or rules.name),
        *(
            (name, n) if name in ("mines", "cells") else ("option", f"{name}={n}")
            for name, n in options.items()
        ),
        ("stake", format_coins(rules.stake)),
        *(("policy", policy) for policy in request.policies),
        ("config", request.config),
        ("streams", request.streams),
        ("rounds", request.rounds),
        ("deals", request.deals),
        ("states", None if request.method.states == MAX_STATES else request.method.states),
        ("seed", request.seed),
    ]
    words = [word for flag, value in flags if value is not None for word in (f"--{flag}", str(value))]
    return shlex.join(["sapper", "audit", *words])


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _fingerprint(value: object) -> str:
    return hashlib.sha256(_canonical(value).encode()).hexdigest()
