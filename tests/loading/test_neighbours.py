"""Files that import their neighbours, and files as people save them."""

import copy
import gzip
import hashlib
import pickle
import subprocess
import sys
from fractions import Fraction

import pytest

import sapper
from sapper.loading.own_games import as_served, load_game
from sapper.loading.rows import load_policy
from sapper.loading.text_files import read_text
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.variant import Variant
from sapper_engine.rules.view import View
from tests.cli.in_process import sapper as command
from tests.engine.play import find_record, rules_of
from tests.games.loading import without_fresh_processes  # noqa: F401

GAME = """{top}
from sapper import Game, Paid
class Gift(Game):
    name, max_win = "gift", 10
    def start(self):
        return 0
    def node(self, state):
        {inner}
        return Paid(prizes.PRIZE)
"""
HERE = "import sys, pathlib; here = pathlib.Path(__file__).parent; "


def write(folder, **files):
    for name, text in files.items():
        (path := folder / f"{name}.py").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(folder / f"{next(iter(files))}.py")


def prize(game):
    return Variant(game).rules({}, sapper.COIN).quote(0) // sapper.COIN


@pytest.mark.parametrize(
    ("top", "inner", "files"),
    [
        ("import prizes", "", {"prizes": "PRIZE = {}"}),
        ("", "import prizes", {"prizes": "PRIZE = {}"}),
        ("from . import prizes", "", {"prizes": "PRIZE = {}"}),
        ("import prizes", "", {"prizes": "from table import *", "table": "PRIZE = {}"}),
        ("import lib.prizes as prizes", "", {"lib/prizes": "PRIZE = {}"}),
        ("import prizes", "", {"prizes/__init__": "from .top import PRIZE", "prizes/top": "PRIZE = {}"}),
        ("import importlib; prizes = importlib.import_module('prizes')", "", {"prizes": "PRIZE = {}"}),
        (HERE + "sys.path.insert(0, str(here)); import prizes", "", {"prizes": "PRIZE = {}"}),
        (HERE + "sys.path.append(str(here / 'lib')); import prizes", "", {"lib/prizes": "PRIZE = {}"}),
        (HERE + "sys.path.append(str(here / 'lib'))", "import prizes", {"lib/prizes": "PRIZE = {}"}),
    ],
)
def test_each_game_has_its_own_neighbours_and_its_own_hash(tmp_path, top, inner, files):
    path, games = sys.path.copy(), []
    for number in (2, 3):
        own = {name: text.format(number) for name, text in files.items()}
        games.append(load_game(write(tmp_path / str(number), game=GAME.format(top=top, inner=inner), **own)))
    assert games[0]._source != games[1]._source
    assert [prize(game) for game in games] == [2, 3]
    assert (sys.path, "prizes" in sys.modules) == (path, False)


def test_the_hash_is_the_same_wherever_and_however_the_files_are_saved(tmp_path):
    text = GAME.format(top="import prizes, math", inner="")
    first = load_game(write(tmp_path / "a", game=text, prizes="PRIZE = 2\n", unused="", math="1 / 0"))
    second = load_game(write(tmp_path / "b", renamed=text, prizes="\ufeffPRIZE = 2\r\n"))
    alone, neighbour = (hashlib.sha256(each.encode()).hexdigest() for each in (text, "PRIZE = 2\n"))
    listed = hashlib.sha256(f"{alone}\n{neighbour}  prizes\n".encode()).hexdigest()
    assert (first._source, second._source, first._file_only._source) == (listed, listed, alone)


def test_the_hash_covers_a_data_file_that_the_game_names(tmp_path):
    top = HERE + "prizes = type('Prizes', (), {'PRIZE': int((here / 'prize.json').read_text())})"
    path, games = write(tmp_path, game=GAME.format(top=top, inner="")), []
    for number in "23":
        (tmp_path / "prize.json").write_text(number)
        games.append(load_game(path))
    assert ([prize(game) for game in games], len({game._source for game in games})) == ([2, 3], 2)


def test_a_round_under_the_hash_of_the_file_alone_verifies(tmp_path):
    path = write(tmp_path, game=GAME.format(top="import prizes", inner=""), prizes="PRIZE = 2")
    record = find_record(Variant(load_game(path)).rules({}, sapper.COIN), parse_policy("end"), "banked")
    alone = hashlib.sha256((tmp_path / "game.py").read_bytes()).hexdigest()
    assert [bool(sapper.verify(record | {"source": source}, path)) for source in (alone, "0" * 64)] == [
        True,
        False,
    ]


def test_an_imported_class_has_the_hash_of_its_file(tmp_path, monkeypatch):
    path = write(tmp_path, gift_game=GAME.format(top="", inner="import prizes"), prizes="PRIZE = 2")
    monkeypatch.syspath_prepend(tmp_path)
    assert as_served(__import__("gift_game").Gift)._source == load_game(path)._source
    del sys.modules["gift_game"]


def test_another_process_gets_the_game_as_it_was_read(tmp_path):
    path = write(tmp_path, game=GAME.format(top="", inner="import prizes"), prizes="PRIZE = 2")
    game = load_game(path)
    sent = pickle.dumps([Variant(game), Variant(game._file_only)])
    write(tmp_path, game="1 / 0", prizes="PRIZE = 3")
    script = (
        "import pickle, sys\n"
        "for v in pickle.load(sys.stdin.buffer): print(v.source, v.rules({}, 10000).quote(0))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, check=True)
    assert done.stdout.decode().split() == [game._source, "20000", game._file_only._source, "20000"]
    assert pickle.loads(sent)[0].game is game


def test_each_policy_and_each_copy_has_its_own_neighbours(tmp_path):
    bot = "import cells\nclass Bot:\n    def move(self, view):\n        return cells.LEFT.pop()"
    rules = rules_of("classic")
    first, second = (
        load_policy(write(tmp_path / str(n), bot=bot, cells=f"LEFT = [{n}, {n + 1}]"), rules) for n in (1, 5)
    )
    asked = [first, second, copy.copy(first), first]
    assert [bot.choices(View(rules, rules.start, 0)) for bot in asked] == [(2,), (6,), (2,), (1,)]


def test_a_policy_can_unpickle_a_neighbours_class(tmp_path):
    bot = (
        "import pickle\nclass Bot:\n"
        "    def __init__(self): self.model = pickle.loads(b'cmodel\\nModel\\n.')\n"
        "    def move(self, view): return self.model.cell"
    )
    rules = rules_of("classic")
    policy = load_policy(write(tmp_path, bot=bot, model="class Model: cell = 7"), rules)
    assert policy.choices(View(rules, rules.start, 0)) == (7,)


def test_a_mistake_in_a_neighbour_is_named(tmp_path):
    path = write(tmp_path, game=GAME.format(top="import prizes", inner=""), prizes="\nPRIZE = 1 / 0")
    assert command("odds", "--game", path).refused(f"on line 2 of {tmp_path / 'prizes.py'}")


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_a_file_in_any_encoding_loads(tmp_path, encoding):
    top = f"# coding: {encoding}\n" * ("utf" not in encoding) + "class prizes: PRIZE = ord('é') % 5"
    (tmp_path / "game.py").write_text(GAME.format(top=top, inner=""), encoding, newline="\r\n")
    assert sapper.odds("end", tmp_path / "game.py").rtp == Fraction(3)


def test_gzipped_text_is_read_and_a_torn_file_is_named(tmp_path):
    (path := tmp_path / "log").write_bytes(packed := gzip.compress("é\r\n".encode("utf-16")))
    assert read_text(path) == "é\n"
    path.write_bytes(packed[:-9])
    with pytest.raises(sapper.SapperError, match="cut short"):
        read_text(path)
