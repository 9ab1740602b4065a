"""Mutation testing: put one fault at a time into a copy of HEAD, and list those that no test notices.

    python -m tools.mutants.run [--again] [PART OF A FILE'S PATH ...]

mutmut passes over constants and decorated functions, where the odds are, and over Lua. So this forks
a warm pytest for each mutant, and runs first the tests that killed the ones before it.
"""

import argparse
import gc
import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import hypothesis
import pytest

from tools.mutants.changes import Mutant, of_lua, of_python

ENGINE, SERVER = "engine/sapper_engine/", "server/sapper_server/"
_MONEY = "server/play/settlement server/play/draws server/play/costs server/play/repeat server/play/leaving"
_MONEY += " server/play/resuming server/sessions/session server/store/redis_faults"
# Each file's mutants, and the quick tests that answer for it.
TARGETS = {
    ENGINE + "rules/money.py": (of_python, "engine/money engine/games"),
    ENGINE + "rules/draw.py": (of_python, "engine/chance"),
    ENGINE + "rules/round.py": (
        of_python,
        "engine/round engine/replay engine/costs engine/scenes engine/games",
    ),
    ENGINE + "rules/script.py": (of_python, "engine/script"),
    ENGINE + "games/mines/board.py": (of_python, "engine/round engine/pattern engine/games"),
    ENGINE + "games/mines/pattern.py": (of_python, "engine/pattern engine/games"),
    ENGINE + "games/mines/pattern_tables.py": (of_python, "engine/pattern"),
    ENGINE + "games/mines/classic.py": (of_python, "engine/classic engine/games"),
    ENGINE + "games/ladder/game.py": (of_python, "engine/ladder engine/games"),
    ENGINE + "games/cascade/spin.py": (of_python, "cascade/rules"),
    ENGINE + "games/cascade/game.py": (of_python, "cascade/rules cascade/paytable engine/games"),
    SERVER + "play/solo.py": (of_python, _MONEY),
    SERVER + "play/repeating.py": (of_python, "server/play/repeat server/play/costs"),
    SERVER + "play/cashier.py": (of_python, f"server/store/scripts {_MONEY}"),
    SERVER + "tables/rules.py": (of_python, "server/tables/turns server/tables/rules"),
    SERVER + "store/books/ledger.py": (
        of_python,
        "server/store/ledger server/store/reconcile server/store/scripts",
    ),
    SERVER + "store/books/wallet.py": (of_python, f"server/store/reconcile {_MONEY}"),
    SERVER + "store/books/writer.py": (of_lua, "server/store/scripts"),
    SERVER + "store/books/wallets.py": (of_lua, "server/store/scripts server/play/resuming"),
    SERVER + "store/books/boards.py": (of_lua, "server/store/scripts"),
}
# These take seconds, to start a process or to wait for a timeout.
SLOW = "not (short_fault or outage or newer_format or names_each_damaged or races_a_takeover)"
SURVIVORS = Path("out/mutants.txt").resolve()
_CPU_SECONDS, _WALL_SECONDS = 3, 15


class Trial:
    """A pytest plugin that ends its process at the first failure, or when a test hangs."""

    def __init__(self, killers: list[str]) -> None:
        self._ranks = {test: rank for rank, test in enumerate(killers, 1)}

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items.sort(key=lambda item: -self._ranks.get(item.nodeid, 0))

    def pytest_sessionstart(self) -> None:
        hypothesis.settings.register_profile(
            "short", hypothesis.settings(), phases=["generate"], max_examples=25
        )
        hypothesis.settings.load_profile("short")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        Path("last test").write_text(nodeid)
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        signal.alarm(_WALL_SECONDS)

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            os._exit(1)


def try_out(arguments: list[str], killers: list[str]) -> int:
    """Run the tests in a fork, and return its wait status."""
    Path("last test").write_text("collection")
    if not (child := os.fork()):
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            signal.alarm(_WALL_SECONDS)
            os._exit(pytest.main(arguments, [Trial(killers)]))
        finally:
            os._exit(1)
    if status := os.waitpid(child, 0)[1]:
        killers.append(Path("last test").read_text())
    return status


def survivors(path: str, mutants: list[Mutant], tests: str) -> Iterator[Mutant]:
    arguments = [f"tests/{'/test_'.join(name.rsplit('/', 1))}.py" for name in tests.split()]
    arguments += ["-k", SLOW, "-p", "pytest_asyncio.plugin", "-p", "no:cacheprovider", "-p", "no:terminal"]
    # A run here loads the libraries once for all forks. The project's own modules each fork loads anew.
    sys.dont_write_bytecode = False
    if pytest.main(arguments):
        sys.exit(f"{path}: its tests fail without a mutant")
    loaded = {name: getattr(module, "__file__", None) for name, module in sys.modules.items()}
    assert str(Path(path).resolve()) in loaded.values(), "the tests don't import the copy"
    for name in loaded:
        if name.startswith(("sapper", "tests")):
            del sys.modules[name]
    gc.freeze()
    # Bytecode is told apart by size and whole seconds, which two mutants can share.
    sys.dont_write_bytecode = True
    Path(importlib.util.cache_from_source(path)).unlink(missing_ok=True)
    original, killers = Path(path).read_bytes(), list[str]()
    if try_out(arguments, killers):
        sys.exit(f"{path}: {killers[0]} fails or is too slow without a mutant")
    for mutant in mutants:
        compile(mutant.source, path, "exec")
        Path(path).write_bytes(mutant.source.encode())
        if not (status := try_out(arguments, killers)):
            yield mutant
        elif os.WIFSIGNALED(status):
            print(f"  killed by a hang in {killers[-1]}: {_label(path, mutant)}", flush=True)
    Path(path).write_bytes(original)


def enter_copy(folder: str) -> None:
    archive = subprocess.check_output(["git", "archive", "HEAD"])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    os.chdir(folder)
    roots = [str(Path(root).resolve()) for root in (".", "engine", "server", "bots")]
    sys.path[:0] = roots
    os.environ.update(PYTHONPATH=os.pathsep.join(roots), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def main() -> None:
    parser = argparse.ArgumentParser(description="List the faults that no quick test notices.")
    parser.add_argument("parts", nargs="*", default=[""], help="only the files with this in their path")
    parser.add_argument("--again", action="store_true", help="only the survivors of the last run")
    asked = parser.parse_args()
    earlier = SURVIVORS.read_text(encoding="utf-8").splitlines() if asked.again else None
    SURVIVORS.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, SURVIVORS.open("w", 1, "utf-8") as listed:
        enter_copy(folder)
        for path, (mutate, tests) in TARGETS.items():
            mutants = list(mutate(Path(path).read_text(encoding="utf-8")))
            if earlier is not None:
                mutants = [mutant for mutant in mutants if _label(path, mutant) in earlier]
            if mutants and any(part in path for part in asked.parts):
                alive = [_label(path, mutant) + "\n" for mutant in survivors(path, mutants, tests)]
                listed.writelines(alive)
                print(f"{path}: {len(mutants) - len(alive)} of {len(mutants)} killed", flush=True)
    print(f"The survivors are listed in {SURVIVORS}")


def _label(path: str, mutant: Mutant) -> str:
    return f"{path}:{mutant.line}, {mutant.change}"


if __name__ == "__main__":
    main()
