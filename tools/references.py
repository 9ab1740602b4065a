"""Write the manual's references for flags, settings and messages: `python -m tools.references`."""

import inspect
import json
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import typer

from sapper.commands.app import app
from sapper_engine.protocol import errors, shapes
from sapper_engine.protocol.asyncapi import document
from sapper_engine.rules.contract import Fields
from sapper_server.settings import Limits, Settings
from sapper_server.store.redis.rights import acl

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
_ROUNDS = ("OpenRound", "EndedRound", "PastRound")
_NOTICE = "<!-- Made from the code by `python -m tools.references`. Don't edit it. -->"

_COMMANDS = """# Commands

Results go to stdout, and progress and logs to stderr. The exit code is 0 if every check passed, 1 if a check
failed, and 2 if the command could not run. `sapper COMMAND --help` has examples, and
[reports](reports.md) has the fields of `--json`."""

_SETTINGS = """# Settings

Settings go in a TOML file, which you name with `--config` or `SAPPER_CONFIG`. A flag overrides a variable,
and a variable overrides the file. An unknown key is refused. A relative path starts from the file's folder.

| in the file | as a variable |
|---|---|
| `port` under `[server]` | `SAPPER_PORT` |
| `wallets` under `[limits]` | `SAPPER_LIMITS_WALLETS` |
| `rake` under [`[games.classic]`](games.md#settings) | `SAPPER_GAMES_CLASSIC_RAKE` |"""

_RIGHTS = """## Rights of a Redis user

At start-up, the server names any right that it lacks."""

_MESSAGES = """# Messages

These are all the messages of [the protocol](protocol.md). A `?` marks a field that may be absent.
A field that means the same as one further up is only named."""


def pages() -> dict[Path, str]:
    texts = {"commands.md": _commands(), "settings.md": _settings(), "messages.md": _messages()}
    return {FOLDER / name: "\n\n".join([_NOTICE, *parts]) + "\n" for name, parts in texts.items()}


def _table(head: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [" | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in row) for row in rows]
    return "\n".join(
        [f"| {head} |", "|---" * (head.count("|") + 1) + "|", *(f"| {line} |" for line in lines)]
    )


def _commands() -> Iterator[str]:
    commands = dict(_leaves("sapper", typer.main.get_command(app)))
    flags = {name: [*map(_flag, command.params)] for name, command in commands.items()}
    uses = Counter(flag for own in flags.values() for flag in own)
    shared = [flag for flag, count in uses.items() if count > 1 and flag[0].startswith("`-")]
    yield from (_COMMANDS, "## Flags that several commands have", _table("flag | default | meaning", shared))
    for name, command in commands.items():
        yield from (f"## {name}", inspect.cleandoc(command.help))
        if own := [flag for flag in flags[name] if flag not in shared]:
            yield _table("flag | default | meaning", own)
        if common := [
            f"`{flag[0].strip('`').split()[0].rstrip(',')}`" for flag in flags[name] if flag in shared
        ]:
            yield f"It {'also ' * bool(own)}takes {', '.join(common)}."


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", inner)


def _flag(parameter: Any) -> tuple[str, str, str]:
    names = ", ".join(name for name in parameter.opts + parameter.secondary_opts if name.startswith("-"))
    usage = f"{names} {parameter.metavar or ''}".strip() or parameter.name.upper()
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    return f"`{usage}`", str(default or ""), parameter.help or ""


def _settings() -> Iterator[str]:
    yield _SETTINGS
    for section, kind in (("server", Settings), ("limits", Limits)):
        fields = msgspec.json.schema(kind)["$defs"][kind.__name__]["properties"]
        rows = [
            (
                f"`{name}`",
                "" if field["default"] in (None, [], ()) else json.dumps(field["default"]),
                field["description"],
            )
            for name, field in fields.items()
            if name != "limits"
        ]
        yield from (f"## [{section}]", _table("key | default | meaning", rows))
    rights = shlex.join(acl())
    yield from (_RIGHTS, f"```sh\nredis-cli ACL SETUSER sapper on '>PASSWORD' {rights}\n```")
    yield f"On a cluster, add `{shlex.join(sorted({*acl(cluster=True)} - {*acl()}))}`."


def _messages() -> Iterator[str]:
    described = document()
    schemas: Fields = described["components"]["schemas"]
    told: set[tuple[str, str]] = set()
    yield from (_MESSAGES, "## Requests")
    for op, operation in described["operations"].items():
        if "reply" in operation and op != "batch":
            request = schemas[_named(operation["messages"][0])]
            answers = [
                _link(answer) for answer in operation["reply"]["messages"] if _named(answer) != "Refusal"
            ]
            yield from (f"### `{op}`", f"{request['description']} Reply: {' or '.join(answers)}.")
            yield from _fields(request, told)
    kinds = {name: schema for name, schema in schemas.items() if "properties" in schema}
    kinds["Round"] = _one_round([kinds.pop(name) for name in _ROUNDS])
    for title, endings in (("Replies", ("Reply", "Refusal")), ("Events", ("Event",)), ("Parts", ("",))):
        yield f"## {title}"
        for name in [name for name in kinds if name.endswith(endings) and not name.endswith("Request")]:
            schema = kinds.pop(name)
            yield from (f"### {name}", schema["description"], *_fields(schema, told))
    for title, texts in (("Reasons for ending a round", shapes.REASONS), ("Error codes", errors.ERROR_CODES)):
        yield from (
            f"## {title}",
            _table("code | cause", ((f"`{code}`", why) for code, why in texts.items())),
        )
    yield from ("## Close codes", _table("code | cause", errors.CLOSE_CODES.items()))


def _one_round(forms: list[Fields]) -> Fields:
    """The schema tells an open round from an ended one. A reader needs only one list of their fields."""
    properties = {name: field for form in forms for name, field in form["properties"].items()}
    properties["status"] |= {
        "enum": [*forms[0]["properties"]["status"]["enum"], *properties["status"]["enum"]]
    }
    required = [name for name in properties if all(name in form["required"] for form in forms)]
    return {"description": "A round of any game.", "properties": properties, "required": required}


def _fields(schema: Fields, told: set[tuple[str, str]]) -> Iterator[str]:
    rows, named = [], []
    for name, field in schema["properties"].items():
        label = f"`{name}`{'' if name in schema['required'] else '?'}"
        meaning = field.get("description", "")
        if (name, meaning) not in told and meaning:
            told.add((name, meaning))
            rows.append((label, _type(field), meaning))
        elif name not in ("op", "ok") and not (name == "id" and "anyOf" in field):
            named.append(label)
    if rows:
        yield _table("field | type | meaning", rows)
    if named:
        yield f"{'Also' if rows else 'Fields'}: {', '.join(named)}."


def _type(schema: Fields) -> str:
    match schema:
        case {"$ref": _}:
            return _link(schema)
        case {"anyOf": choices}:
            return " or ".join(dict.fromkeys(map(_type, choices)))
        case {"enum": values}:
            return ", ".join(f"`{value}`" for value in values)
        case {"type": "array", "items": items}:
            return f"list of {_type(items)}"
    return {"object": "map"}.get(kind := schema.get("type", "string"), str(kind))


def _named(reference: Fields) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _link(reference: Fields) -> str:
    name = "Round" if _named(reference) in _ROUNDS else _named(reference)
    return f"[{name}](#{name.lower()})"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
