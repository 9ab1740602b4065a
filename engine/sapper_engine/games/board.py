"""What the mines games share: the state is the mask of revealed cells, and the mines are a mask too."""

from abc import abstractmethod

from sapper_engine.cells import cells_of
from sapper_engine.game import Fields, Rules


class BoardRules(Rules[int, int]):
    __slots__ = ()

    first = 0

    @abstractmethod
    def survival(self, state: int, move: int) -> tuple[int, int]:
        """The chance that a cell is safe, as (ways that it is, ways in all)."""

    def reveal(self, state: int, move: int, hidden: int) -> int | None:
        return None if hidden >> move & 1 else state | 1 << move

    def chances(self, state: int, move: int) -> tuple[int, tuple[tuple[int, int]]]:
        safe, total = self.survival(state, move)
        return total, ((safe, state | 1 << move),)

    def steps(self, state: int) -> int:
        return state.bit_count()

    def disclose(self, hidden: int) -> Fields:
        return {"mines": list(cells_of(hidden))}

    def why_not(self, state: int, move: int) -> str:
        if not 0 <= move < self.cells:
            return f"is off the board, whose cells are 0 to {self.cells - 1}"
        if state >> move & 1:
            return "is already revealed"
        if not self.survival(state, move)[0]:
            return "is certain to be a mine"
        return f"would take the prize past the cap of {self.game.cap()}×"
