"""The public surface as lines of text: `python -m tests.release.surface >> tests/release/surface.txt`.

That prints only what the file lacks. A line is changed or removed only with its entry in the changelog.
"""

import dataclasses
import inspect
import json
import re
import shutil
import tempfile
from pathlib import Path

import gymnasium
import msgspec
from typer.testing import CliRunner

import sapper
import sapper.gym
from sapper.commands.app import app
from sapper.gym.env import SapperEnv
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.protocol.requests import OPERATIONS
from sapper_engine.rules.variant import Variant
from sapper_server.monitoring.evidence import Reading
from sapper_server.monitoring.figures import Figures
from sapper_server.monitoring.metrics import exposition
from sapper_server.settings import Limits, Settings
from sapper_server.store.books.reconcile import Reconciliation
from sapper_server.store.private.launch import private_redis
from tests.cli.in_process import commands

PROMISED = Path(__file__).with_name("surface.txt")
JSON_COMMANDS = [
    "odds --policy 1 --distribution --progression --bounds --target 2x --mines 12",
    "odds --game cascade",
    "odds --game towers --sheet",
    "odds --game towers --policy 2 --strategy --mistakes",
    "bankroll --rounds 3 --runs 10",
    "rank {folder}/whim.py --rounds 3 --runs 10",
    "bots --policy 1 --policy {folder}/whim.py --rounds 5 --connections 1",
    "bots --game cascade --rounds 5 --connections 1",
    "audit --game ladder --policy 1 --rounds 1000 --streams 1 --deals 1000 --seed surface --out {folder}",
    "audit --check {folder}",
    "audit --game cascade --rounds 1000 --streams 1 --seed surface",
    "verify --server-seed a --client-seed b",
    "verify {folder}/rounds.json",
    f"verify {PROMISED.parent}/receipts.jsonl",
]
# A policy with randomness of its own gets other fields in place of the exact ones.
WHIM = """
import random, sapper

class Whim:
    def move(self, view):
        return sapper.BANK if view.steps else random.choice(view.eligible)
"""


def signature(name, function):
    """A line for each parameter, so that a new optional one at the end breaks none."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"{'async ' * inspect.iscoroutinefunction(function)}{name}({', '.join(required)})"
    for place, p in enumerate(parameters):
        where = place if p.kind is p.POSITIONAL_OR_KEYWORD else p.kind.name.lower()
        yield f"{name} argument {where} {p.name}" + ("" if p.default is p.empty else f" = {p.default!r}")


def python_api():
    yield from (f"sapper.Refused.{name}" for name in vars(sapper.Refused("code", "message")))
    for name in sapper.__all__:
        thing = getattr(sapper, name)
        yield f"sapper.{name}"
        if inspect.isfunction(thing):
            yield from signature(f"sapper.{name}", thing)
        if not inspect.isclass(thing):
            continue
        if dataclasses.is_dataclass(thing):
            yield from (f"sapper.{name}.{f.name}" for f in dataclasses.fields(thing) if f.name[0] != "_")
        if issubclass(thing, Exception):
            yield from (
                f"sapper.{name} is {base.__name__}"
                for base in thing.__mro__[1:]
                if base.__name__ in sapper.__all__
            )
            continue
        if name in ("Chance", "Choice", "Option", "Paid", "Grid", "Tile", "Cards", "Text"):
            yield from signature(f"sapper.{name}", thing)
            continue
        if name.endswith("Client"):
            yield from signature(f"sapper.{name}", thing)
            thing = thing()
        # The async client has further members, which only our own bots use.
        listed = dir(sapper.BlockingClient() if name == "Client" else thing)
        for member in (member for member in listed if not member.startswith("_")):
            value = getattr(thing, member)
            yield from (
                signature(f"sapper.{name}.{member}", value)
                if inspect.isroutine(value)
                else [f"sapper.{name}.{member}"]
            )


def command_line():
    for name, command in commands().items():
        yield from (f"sapper {name} {flag}" for parameter in command.params for flag in parameter.opts)


def json_paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            if not re.search(r"[/.]", key):
                yield f"{path}.{key}"
                yield from json_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from json_paths(inner, f"{path}[]")


def json_output():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "whim.py").write_text(WHIM)
        wallets = json.loads((PROMISED.parent / "format-1" / "wallets.json").read_text())
        Path(folder, "rounds.json").write_text(json.dumps(wallets[0]["history"]))
        for command in JSON_COMMANDS:
            words = [word.format(folder=folder) for word in command.split()]
            result = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
            yield from json_paths(json.loads(result.stdout), f"{words[0]} --json: ")


def store_output():
    """Of the commands that work on a store, on the first release's."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(PROMISED.parent / "format-1", folder, dirs_exist_ok=True)

        def run(*words):
            # Its wallets are held by a server that is long gone.
            runner = CliRunner(env={"SAPPER_LEASE_SECONDS": "0.05"})
            result = runner.invoke(app, [*words, "--data-dir", folder, "--json"], catch_exceptions=False)
            return json.loads(result.stdout)

        with private_redis(Path(folder)):
            yield from (f"monitor --json: .{key}" for key in run("monitor"))
            listed = run("wallet", "list")
            yield from json_paths(listed, "wallet list --json: ")
            first = listed["wallets"][0]["id"]
            for name, *more in (
                ["show"],
                ["history"],
                ["rename", "A"],
                ["hide"],
                ["block"],
                ["delete", "-y"],
            ):
                yield from (f"wallet {name} --json: .{key}" for key in run("wallet", name, first, *more))


def server():
    for op, request in OPERATIONS.items():
        fields = msgspec.structs.fields(request)
        yield f"op {op}({', '.join(field.name for field in fields if field.required)})"
        yield from (f"op {op} field {field.name}" for field in fields)
    yield from (f"[server] {name}" for name in Settings.__struct_fields__ if name != "limits")
    yield from (f"[limits] {name}" for name in Limits.__struct_fields__)
    yield from (
        f"[games.{name}] {key} = {value}"
        for name, game in SHIPPED.items()
        for key, value in Variant(game).settings.items()
        if name != "cascade"
    )
    yield from re.findall("# TYPE .*", exposition(Figures(), {}, True, 0).decode())
    yield from (f"reconcile --json: .{field.name}" for field in dataclasses.fields(Reconciliation))
    yield from (f"/status: games.NAME.{key}" for key in Reading._fields)


def environments():
    for name in ("__init__", "action_masks", "optimum", "optimal_action", "fork"):
        yield from signature(f"environment.{name}", getattr(SapperEnv, name))
    for name in (name for name in gymnasium.registry if name.startswith("sapper/")):
        environment = gymnasium.make(name)
        yield f"{name}: {environment.action_space}"
        yield f"{name}: {' '.join(str(environment.observation_space).split())}"


def surface():
    parts = python_api, command_line, json_output, store_output, server, environments
    return {line for part in parts for line in part()}


if __name__ == "__main__":
    for line in sorted(surface() - set(PROMISED.read_text().splitlines())):
        print(line)
