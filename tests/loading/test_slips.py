"""A newcomer's slips, and what they are told."""

import pytest

from tests.cli.in_process import sapper


@pytest.mark.parametrize(
    ("flag", "typed", "meant"),
    [("--policy", "mine", "mine.py"), ("--plan", "mine:Bold", "mine.py:Bold"), ("--game", "mine", "mine.py")],
)
def test_a_file_without_its_ending_is_suggested(tmp_path, monkeypatch, flag, typed, meant):
    monkeypatch.chdir(tmp_path)
    assert "did you mean" not in sapper("bankroll", flag, typed).err
    (tmp_path / "mine.py").touch()
    assert sapper("bankroll", flag, typed).refused(f"did you mean {meant}?")


def test_a_policy_that_misspells_a_move_is_told_the_names(tmp_path):
    (file := tmp_path / "mine.py").write_text("class Mine:\n    def move(self, view):\n        return 'Hit'")
    assert sapper("odds", "--game", "blackjack", "--policy", file).refused("on offer are 'stand', 'hit'")
