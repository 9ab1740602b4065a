"""Write the page's `protocol.d.ts` from the AsyncAPI document: `python -m tools.protocol_types`."""

import json
from importlib.resources import files
from pathlib import Path

from sapper_engine.protocol.asyncapi import document
from sapper_engine.rules.contract import Fields

PATH = Path(str(files("sapper_server")), "web", "protocol.d.ts")
# The browser has a `Request` and an `Error` of its own, so ours live in a namespace.
_HEAD = "// Made by `python -m tools.protocol_types`, from the protocol's types. Don't edit it.\n"


def declarations() -> str:
    parts = []
    for name, schema in document()["components"]["schemas"].items():
        body = (
            f"interface {name} {_members(schema)}"
            if "properties" in schema
            else f"type {name} = {_type(schema)};"
        )
        parts.append(f"\t/** {schema['description']} */\n\t{body}\n")
    return f"{_HEAD}declare namespace Protocol {{\n{''.join(parts)}}}\n"


def _members(schema: Fields) -> str:
    lines = [
        f"\t\t{name}{'' if name in schema['required'] else '?'}: {_type(member)};\n"
        for name, member in schema["properties"].items()
    ]
    return f"{{\n{''.join(lines)}\t}}"


def _type(schema: Fields) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"anyOf": choices} | {"oneOf": choices}:
            return " | ".join(map(_type, choices))
        case {"const": value}:
            return json.dumps(value)
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"type": "array"}:
            return f"Array<{_type(schema['items'])}>"
        case {"type": "object"}:
            return f"Record<string, {_type(schema.get('additionalProperties', {}))}>"
    return str(schema.get("type", "unknown")).replace("integer", "number")


if __name__ == "__main__":
    PATH.write_text(declarations(), encoding="utf-8", newline="\n")
