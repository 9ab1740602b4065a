"""A user's game that is hard on a server: its rounds are long, and each node takes nearly a millisecond."""

import time

import sapper

_STEPS, _SIDES = 200, 100


class Slow(sapper.Game):
    """Walk on or bank, or roll a wide die to end the round."""

    name = "slow"
    moves = ("walk", "roll")
    max_win = 1

    def start(self) -> tuple[int, int | None]:
        return 0, None

    def node(self, state: tuple[int, int | None]) -> sapper.Chance | sapper.Choice | sapper.Paid:
        until = time.process_time() + 0.0009
        while time.process_time() < until:
            pass
        step, rolled = state
        if rolled == -1:
            return sapper.Chance((1, (0, side)) for side in range(_SIDES))
        if rolled is not None or step == _STEPS:
            return sapper.Paid(0 if rolled == 0 else 1)
        return sapper.Choice({"walk": (step + 1, None), "roll": (0, -1)}, bank=1)
