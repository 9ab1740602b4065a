"""A game whose rounds would differ from process to process is refused."""

import random
from pathlib import Path

import pytest

import sapper
from sapper.loading import repeatability
from sapper.loading.config import read_config
from sapper.loading.games import Games
from tests.cli.in_process import sapper as command
from tests.games.loading import write_game

SUITS = '{"hearts", "spades", "clubs", "diamonds"}'
PAYS = 'Paid(3 * (state == "hearts")) if state else '


@pytest.mark.parametrize(
    ("node", "more", "cause"),
    [
        (PAYS + f"Chance((1, suit) for suit in {SUITS})", "", "a set"),
        (
            "Paid(self.dice.randint(0, 9)) if state else Chance((1, n + 1) for n in range(9))",
            "import random as dice",
            "`random`",
        ),
        (
            "Paid(self.dice.randint(0, 9)) if state else Chance((1, n + 1) for n in range(9))",
            "dice = __import__('random').Random(1)",
            "`random`",
        ),
        (
            PAYS + f"Chance((1, suit) for suit in ({SUITS} if self.deck == 2 else 'ab'))",
            "options = {'deck': Option((1, 2, 3), 1)}",
            "a set",
        ),
    ],
)
def test_a_game_that_differs_is_refused_with_the_state_and_the_cause(tmp_path, node, more, cause):
    result = command("odds", "--game", write_game(tmp_path, node, more))
    assert result.refused("mine does not repeat itself"), result
    assert (cause in result.err, " state " in result.err) == (True, True)


def test_a_server_finds_even_a_set_of_two(tmp_path):
    path = write_game(tmp_path, PAYS + "Chance((1, suit) for suit in {'hearts', 'spades'})")
    with pytest.raises(sapper.SapperError, match="does not repeat itself"):
        Games(read_config(None), [str(path)]).enabled()


def test_sets_whose_order_does_not_matter_are_fine(tmp_path):
    hands = f"(1, frozenset({SUITS}) - {{suit}}) for suit in sorted({SUITS})"
    node = f"Paid(int('clubs' in state)) if state else Chance({hands})"
    assert sapper.odds("end", write_game(tmp_path, node)).rtp == 0.75


def test_the_examples_repeat_themselves():
    files = [
        Path(__file__).parents[2] / "examples" / f"{name}.py"
        for name in ("craps", "keno", "orchard", "plinko")
    ]
    assert {file.stem for file in files} < Games(read_config(None), [*map(str, files)]).catalogue.games.keys()


def test_a_programs_own_class_is_sampled_twice():
    class Lucky(sapper.Game):
        name, max_win = "lucky", 1000

        def start(self):
            return 0

        def node(self, state):
            return sapper.Paid(random.randrange(1000))

    with pytest.raises(sapper.SapperError, match="does not repeat itself"):
        sapper.odds("end", Lucky)


def test_an_endless_loop_ends_the_sample_and_what_came_before_is_compared(tmp_path, monkeypatch):
    monkeypatch.setattr(repeatability, "SAMPLE_SECONDS", 0.5)
    spin = "\n    def spin(self):\n        while True: pass"
    node = f"self.spin() if state == 'end' else {PAYS}Chance([*((1, suit) for suit in SUITS), (1, 'end')])"
    sound = write_game(tmp_path, node.replace("SUITS", f"sorted({SUITS})"), spin, "sound")
    assert Games(read_config(None), [str(sound)]).variant("sound").name == "sound"
    assert command("odds", "--game", write_game(tmp_path, node.replace("SUITS", SUITS), spin)).refused(
        "repeat itself"
    )
