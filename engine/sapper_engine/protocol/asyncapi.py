"""The protocol as an AsyncAPI 3 document, made from its types."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import msgspec

from sapper_engine import protocol
from sapper_engine.protocol import errors, replies, shapes, tables
from sapper_engine.protocol.requests import OPERATIONS
from sapper_engine.rules import scene
from sapper_engine.rules.contract import Fields

_SCHEMAS = "#/components/schemas/"
_ABOUT = """Send JSON in text frames, or MessagePack in binary ones. A reply comes the way its request did, \
and events the way `hello` did. Requests run in the order sent. Later releases may add ops, fields, error \
codes and events, so ignore those that you don't know."""

# The forms of a round: what each is, its statuses, and what it has beside the fields of every round.
_ROUNDS = {
    "OpenRound": ("A round in play.", ["open"], ["quote", "can_bank"]),
    "EndedRound": ("A round that has ended.", get_args(shapes.Ending), ["payout", "settings"]),
    "PastRound": ("A round in `history`.", get_args(shapes.Ending), ["payout", "settings", "ended_at"]),
}


def document() -> Fields:
    requests = {f"{kind.__name__}Request": kind for kind in OPERATIONS.values()}
    answers = {kind.__name__: ops for kind, ops in replies.ANSWERS.items()} | {"Refusal": tuple(OPERATIONS)}
    events = [kind.__name__ for kind in get_args(replies.AnyEvent)]
    schemas = _sent_schemas() | {name: _schemas(kind)[kind.__name__] for name, kind in requests.items()}
    schemas["Requests"] = _batch("Requests that run in order. A refusal doesn't stop the rest.", [*requests])
    schemas["Replies"] = _batch("One reply to each request of a batch.", [*answers])
    operations = {
        op: _operation("receive", name, *(answer for answer, ops in answers.items() if op in ops))
        for op, name in zip(OPERATIONS, requests, strict=True)
    }
    operations["batch"] = _operation("receive", "Requests", "Replies")
    operations |= {name: _operation("send", name) for name in events}
    messages = {
        name: {"summary": schemas[name]["description"], "payload": {"$ref": _SCHEMAS + name}}
        for name in (*requests, *answers, *events, "Requests", "Replies")
    }
    closes = "".join(f"\n- {code}: {cause}" for code, cause in errors.CLOSE_CODES.items())
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Sapper", "version": str(protocol.VERSION), "description": _ABOUT},
        "defaultContentType": "application/json",
        "channels": {
            "ws": {"address": "/ws", "description": f"Close codes:\n{closes}", "messages": messages}
        },
        "operations": operations,
        "components": {"schemas": schemas},
    }


def _operation(action: str, message: str, *answers: str) -> Fields:
    def on_channel(*names: str) -> Fields:
        messages = [{"$ref": f"#/channels/ws/messages/{name}"} for name in names]
        return {"channel": {"$ref": "#/channels/ws"}, "messages": messages}

    return {"action": action, **on_channel(message), **({"reply": on_channel(*answers)} if answers else {})}


def _batch(about: str, names: list[str]) -> Fields:
    sizes = {"minItems": 1, "maxItems": protocol.MAX_BATCH}
    return {"description": about, "type": "array", "items": _any_of(*names), **sizes}


def _any_of(*names: str) -> Fields:
    return {"anyOf": [{"$ref": _SCHEMAS + name} for name in names]}


def _schemas(*kinds: type[msgspec.Struct]) -> Fields:
    """By class name. They refer to a `SentSeat` as a `Seat`, since nobody else has to tell the two apart."""
    _, schemas = msgspec.json.schema_components(kinds, ref_template=_SCHEMAS + "{name}")
    for kind in kinds:
        schemas[kind.__name__]["description"] = " ".join((inspect.getdoc(kind) or "").split())
        del schemas[kind.__name__]["title"]
    text = msgspec.json.encode(schemas).replace(b"schemas/Sent", b"schemas/")
    return dict(msgspec.json.decode(text))


def _sent_schemas() -> Fields:
    members = [
        member for module in (scene, shapes, tables, errors, replies) for member in vars(module).values()
    ]
    # Shapes come first, so that each gives way to its sent form.
    structs = [
        each for each in members if isinstance(each, msgspec.StructMeta) and each is not msgspec.Struct
    ]
    kinds: list[Any] = list(dict.fromkeys(structs))
    found = _schemas(*kinds)
    schemas = {kind.__name__.removeprefix("Sent"): _as_sent(kind, found[kind.__name__]) for kind in kinds}
    del schemas["Signed"]
    schemas["Round"]["properties"]["reason"] |= _described(shapes.REASONS)
    schemas |= {name: _narrowed(schemas["Round"], *form) for name, form in _ROUNDS.items()}
    schemas["Round"] = {"description": "A round of any game.", **_any_of("OpenRound", "EndedRound")}
    schemas["Error"]["properties"]["code"] |= _described(errors.ERROR_CODES)
    return schemas


def _described(meanings: Mapping[Any, str]) -> Fields:
    return {"oneOf": [{"const": value, "description": meaning} for value, meaning in meanings.items()]}


def _narrowed(any_round: Fields, about: str, statuses: Sequence[str], always: Sequence[str]) -> Fields:
    properties = dict(any_round["properties"])
    properties["status"] = properties["status"] | {"enum": [*statuses]}
    return any_round | {
        "description": about,
        "properties": properties,
        "required": [*any_round["required"], *always],
    }


def _retitled(schema: Fields) -> Fields:
    """A title names the form of `Round` that is meant. AsyncAPI has a `discriminator` of another kind."""
    if "items" in schema:
        return schema | {"items": _retitled(schema["items"])}
    if "title" in schema:
        schema = schema | {"$ref": _SCHEMAS + schema["title"]}
    return {key: value for key, value in schema.items() if key not in ("title", "discriminator")}


def _as_sent(kind: type[msgspec.Struct], schema: Fields) -> Fields:
    """msgspec describes what a type would read. What it writes is narrower."""
    properties, absent = dict(schema["properties"]), set()
    for field in msgspec.structs.fields(kind):
        described = {key: value for key, value in properties[field.name].items() if key != "default"}
        if field.default is msgspec.UNSET or (kind.__struct_config__.omit_defaults and not field.required):
            absent.add(field.name)
            # It is left out, rather than null.
            described |= next((each for each in described.pop("anyOf", ()) if each != {"type": "null"}), {})
        properties[field.name] = (
            described | {"const": field.default} if field.name == "ok" else _retitled(described)
        )
    return schema | {
        "properties": properties,
        "required": [name for name in properties if name not in absent],
    }
