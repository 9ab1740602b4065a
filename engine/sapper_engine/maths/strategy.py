"""The solver's answer: the best move in every state."""

from sapper_engine.maths.optimal import Plan
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import Budget


class Strategy(Plan):
    def __init__(
        self,
        rules: Rules,
        budget: Budget | None = None,
        *,
        target: int | None = None,
        refunds: bool = False,
        name: str = "best",
    ) -> None:
        super().__init__(rules, budget, int if target is None else target.__le__, name=name, refunds=refunds)
