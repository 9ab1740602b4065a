import copy
import pickle
import signal
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sapper.loading.python.deadline import within
from sapper.loading.rows import load_policy
from sapper_engine.errors import Overdue, SapperError
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.view import View
from tests.cli.in_process import sapper
from tests.engine.play import rules_of

TWO = "return sapper.BANK if view.steps >= 2 else view.eligible[0]"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write(body=TWO, top="", members="", encoding="utf-8"):
        members, body = textwrap.indent(members, " " * 4), textwrap.indent(body, " " * 8)
        path = tmp_path / "my bot.py"
        source = f"import sapper\n{top}\nclass Bot:\n{members}\n    def move(self, view):\n{body}\n"
        path.write_text(source, encoding=encoding)
        return str(path)

    return write


@pytest.mark.parametrize("game", ["pattern", "classic", "ladder"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_is_solved_like_the_policy_that_it_imitates(write, game, encoding):
    rules = rules_of(game)
    policy = pickle.loads(pickle.dumps(load_policy(write(encoding=encoding), rules)))
    assert distribution(rules, policy) == distribution(rules, parse_policy("2"))


@pytest.mark.parametrize(
    ("top", "members", "line"),
    [
        ("CORNERS = {0, 3, 12, 15}\nORDER = [5, 6]", "", "picks = sorted(CORNERS); picks.append(ORDER[0])"),
        (
            "import math\nfrom fractions import Fraction",
            "",
            "math.log(view.chance(view.eligible[0]) + Fraction(1, 2))",
        ),
        (
            "",
            "def __init__(self):\n    self._plan = {'stop': [2.5]}",
            "self._plan['stop'], view.options['mines']",
        ),
        (
            "from dataclasses import dataclass, field\n@dataclass(slots=True)",
            "seen: list = field(default_factory=list)",
            "self.seen",
        ),
        (
            "from typing import ClassVar\nfrom sapper import View",
            "N: ClassVar[int] = 2\n@staticmethod\ndef f(v: View): return v",
            "self.f(view)",
        ),
        (
            "class Base:\n    def move(self, view): return 0\nclass Other: pass\nOLD = [Other()]\ndel Base",
            "",
            "print(OLD)",
        ),
        ("if __name__ == '__main__':\n    import random", "", "pass"),
    ],
)
def test_what_depends_on_the_view_alone_is_exact(write, top, members, line):
    assert load_policy(write(f"{line}\n{TWO}", top, members), rules_of("pattern")).doubt is None


@pytest.mark.parametrize(
    ("top", "members", "line", "doubt"),
    [
        # None of these changes a move soon enough for sampling to notice.
        ("", "n = 0", "self.n += 1", "remembers"),
        ("", "__slots__ = ['n']\ndef __init__(self): self.n = 0", "self.n += 1", "remembers"),
        ("", "seen = []", "self.seen.append(1)", "remembers"),
        ("", "n = 0", "if view.steps == 2: self.n = 1", "remembers"),
        ("", "n = 0", "self.n = False", "remembers"),
        ("", "n = 0", "Bot.n += 1", "sets Bot.n"),
        ("n = 0", "", "global n; n += 1", "remembers"),
        ("D = {'a': [[0]]}", "", "D['a'][0][0] += 1", "remembers"),
        ("from collections import deque\nQ = deque([1, 2])", "", "Q.rotate()", "remembers"),
        ("def f(log=[]): log.append(1)", "", "f()", "remembers"),
        ("note = [].append", "", "note(1)", "remembers"),
        (
            "def make(n):\n    def f():\n        nonlocal n; n += 1\n    return f\nf = make(0)",
            "",
            "f()",
            "remembers",
        ),
        ("ticks = iter(range(10**9))", "", "next(ticks)", "holds a range_iterator"),
        ("ticks = (n for n in range(10**9))", "", "next(ticks)", "holds a generator"),
        ("class Log(list): pass\nlog = Log()", "", "log.append(1)", "extends a class"),
        ("import random", "", "pass", "imports random on line 2"),
        ("import numpy as np", "", "pass", "imports numpy"),
        ("", "", "from time import time", "imports time.time"),
        ("", "", "__import__('os')", "uses __import__"),
        ("", "", "__builtins__['id'](view)", "uses __builtins__"),
        ("", "", "id(view)", "uses id"),
        ("", "", "lambda: open('mood.txt')", "uses open"),
        ("import typing", "", "typing.sys", "uses typing.sys"),
        ("", "", "alias = sapper", "uses sapper"),
        ("", "", "view._rules", "uses view._rules"),
        ("", "", "next(iter({'corner', 'edge'}))", "set of text"),
        ("KINDS = {kind for kind in 'ab'}", "", "pass", "order varies"),
    ],
)
def test_memory_randomness_and_clocks_are_never_exact(write, top, members, line, doubt):
    rules = rules_of("pattern")
    policy = load_policy(write(f"{line}\n{TWO}", top, members), rules)
    assert doubt in policy.doubt
    assert policy.choices(View(rules, 0, 0)) == (0,)
    with pytest.raises(SapperError, match="no exact return"):
        distribution(rules, policy)


def test_a_memory_starts_fresh_and_is_kept(write):
    rules = rules_of("classic")
    policy = load_policy(write("self.n += 1\nreturn self.n", members="n = 0"), rules)
    assert [policy.choices(View(rules, 0, 0)) for _ in range(2)] == [(1,), (2,)]
    assert pickle.loads(pickle.dumps(policy)).choices(View(rules, 0, 0)) == (1,)


def test_other_states_and_stakes_are_asked_afresh(write):
    rules = rules_of("classic")
    policy = load_policy(write("return view.eligible[view.stake > sapper.COIN]"), rules)
    assert policy.choices(View(rules, 0b101, 0)) == (1,)
    assert policy.choices(View(rules_of("classic", 2_000_000), 0, 0)) == (1,)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("return 0", "chose cell 0, which is already revealed"),
        ("return 16", "off the board"),
        ("return", "returned None, which is neither"),
        ("return True", "returned True"),
        ("return 1.0", "returned 1.0"),
        ("return 'bank'", "sapper.BANK"),
        ("1 / 0", "raised ZeroDivisionError('division by zero') on line 7"),
        ("raise ValueError('a\\n\\x1b[2J')", r"'a\n\x1b[2J'"),
        ("raise SystemExit(0)", "raised SystemExit"),
    ],
)
def test_a_fault_is_reported_with_its_state(write, line, fault):
    result = sapper("odds", "--policy", write(f"if not view.steps: return 0\n{line}"))
    assert result.refused(fault)
    assert "support=422, quote=1192037, revealed=(0,)" in result.err


def test_banking_too_early_is_illegal(write):
    assert sapper("odds", "--policy", write("return sapper.BANK")).refused("which the game forbids there")


@pytest.mark.parametrize(
    "line", ["while True: pass", "time.sleep(1000)", "try: time.sleep(1000)\nexcept BaseException: return 0"]
)
def test_an_endless_answer_is_cut_off(write, monkeypatch, line):
    monkeypatch.setattr("sapper.loading.python.user_code.CALL_SECONDS", 0.05)
    rules = rules_of("pattern")
    with pytest.raises(SapperError, match=r"no answer within 0.05 s.* in View\(pattern"):
        load_policy(write(line, "import time"), rules).choices(View(rules, 0, 0))


def test_copies_stop_at_the_first_failure(write):
    rules = rules_of("classic")
    policy = load_policy(write("return 1 // view.steps", "import time"), rules)
    first, second = copy.copy(policy), copy.copy(policy)
    for bot, state in ((first, 0), (second, 1)):
        with pytest.raises(SapperError, match=r"ZeroDivisionError.*quote=1000000"):
            bot.choices(View(rules, state, 0))


def test_a_deadline_holds_off_the_main_thread_too():
    release = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(within, 60, lambda: 7).result() == 7
        assert isinstance(pool.submit(within, 60, lambda: 1 / 0).exception(), ZeroDivisionError)
        assert isinstance(pool.submit(within, 0.01, release.wait).exception(), Overdue)
    release.set()


def test_a_deadline_leaves_an_outer_timer_running():
    def nested():
        handler = signal.getsignal(signal.SIGALRM)
        within(1000, int)
        return signal.getsignal(signal.SIGALRM) is handler, 0 < signal.getitimer(signal.ITIMER_REAL)[0] <= 100

    assert within(100, nested) == (True, True)


@pytest.mark.parametrize(
    ("top", "members", "hint"),
    [
        ("def broken(:", "", "SyntaxError('invalid syntax') on line 2"),
        ("import nowhere", "", "No module named 'nowhere'"),
        ("", "def __init__(self, depth): pass", "'depth'"),
        ("class Twin:\n    def move(self, view): return 0", "", "my bot.py:Bot"),
    ],
)
def test_a_file_that_does_not_load_gets_one_line(write, top, members, hint):
    assert sapper("odds", "--policy", write(TWO, top, members)).refused(hint)


def test_a_class_can_be_named(write):
    path = write(top="class Last:\n    def move(self, view): return view.eligible[-1]")
    rules = rules_of("pattern")
    assert load_policy(f"{path}:Last", rules).choices(View(rules, 0, 0)) == (15,)
    assert sapper("odds", "--policy", f"{path}:Nobody").refused("needs a class Nobody with a method")


def test_odds_explains_a_missing_figure_and_keeps_its_json_clean(write, tmp_path):
    (tmp_path / "neighbour_of_bot.py").write_text("print('loaded')")
    path = write(top="import neighbour_of_bot")
    rows = sapper("odds", "--policy", path, "--policy", "1", "--progression", "--json").json()["rows"]
    assert [row["exact_rtp"] is None for row in rows] == [True, False]
    assert "it imports neighbour_of_bot on line 2" in " ".join(sapper("odds", "--policy", path).out.split())
