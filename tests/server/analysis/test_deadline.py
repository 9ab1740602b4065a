import pytest

from sapper.loading.own_games import load_game
from sapper_engine.errors import GameError
from sapper_engine.rules.variant import Variant
from sapper_server.analysis.deadline import watching
from tests.games.loading import write_game


@pytest.mark.parametrize(
    "body",
    ["pass", "import time; time.sleep(60)", "try: sum(range(99))\n            except: pass"],
    ids=["spins", "sleeps", "swallows errors"],
)
def test_a_call_that_never_returns_is_a_mistake_with_its_line(tmp_path, body):
    spin = f"def spin(self):\n        while True:\n            {body}"
    game = Variant(load_game(str(write_game(tmp_path, "self.spin() if state else Paid(1)", spin))))
    with watching([game], 0.05):
        with pytest.raises(GameError, match=r"on line 1\d.*did not return within 0.05 s"):
            game.usual.node(1)
        assert game.usual.quote(0)
