"""How large each row's frames are, how high its floor has come, and when it has had rounds enough."""

from collections.abc import Sequence
from dataclasses import replace

from sapper_bots.client.planner import Planner
from sapper_bots.runner.job import Job
from sapper_bots.runner.scoreboard import FrameCount, RunOutcome
from sapper_engine.maths.exact import Distribution
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_engine.statistics.floor import Floor, departing_share

LEAST_ROUNDS = 10_000
ROUNDS_WITHOUT_FLOOR = 20_000
# What sending a frame costs, in rounds.
_FRAME_COST = 4
# Too few frames would give no floor at all, and a wallet that holds too few would often send short ones.
_LEAST_FRAMES, _FRAMES_IN_WALLET = 100, 15


class Goal:
    def __init__(self, job: Job, exacts: Sequence[Distribution | None], within: float | None) -> None:
        """Without `within`, the rounds are as many as the job says."""
        self.exacts, self.within = exacts, within
        sizes = {row: self._frame_size(job, row) for row in range(len(exacts))}
        solved = {row: exact for row, exact in enumerate(exacts) if exact}
        self.job = replace(job, frame_sizes=sizes, solved=frozenset(solved))
        self._floors = {row: (Floor(exact, sizes[row]), Floor(exact, 1)) for row, exact in solved.items()}

    def floors(self, outcome: RunOutcome, row: int) -> Fields:
        """For a JSON row. A server that has broken a rule has no floor."""
        job, stepwise = self.job, outcome.stepwise[row]
        frames = stepwise if job.stepwise else outcome.frames[row]
        floors = None if outcome.foul else self._floors.get(row)
        return {
            "rtp_floor": floors and floors[0].at(self._share(frames)),
            "frame_rounds": job.frame_size(row),
            "frames": frames.clean,
            "departures": frames.departed,
            "stepwise_floor": floors and floors[1].at(self._share(stepwise)),
            "stepwise_rounds": stepwise.clean,
        }

    def is_met(self, outcome: RunOutcome, row: int) -> bool:
        rounds = outcome.tallies[row].rounds
        if self.within is None:
            return False
        if row not in self._floors:
            return rounds >= ROUNDS_WITHOUT_FLOOR
        floor = self.floors(outcome, row)["rtp_floor"] or 0
        return rounds >= LEAST_ROUNDS and floor >= self._floors[row][0].rtp - self.within

    def _share(self, frames: FrameCount) -> float:
        return departing_share(frames.clean, frames.departed, expects_faults=self.job.allow_faults)

    def _frame_size(self, job: Job, row: int) -> int:
        """Larger frames are cheaper by the round, and smaller ones need fewer rounds."""
        rules, policy = job.rows[row]
        can_chain = job.whole_rounds and not (job.stepwise or job.allow_faults or job.at_tables)
        if not (can_chain and Planner(rules, policy).plans_whole_rounds):
            return 1
        most = min(
            MAX_BATCH, job.rounds // _LEAST_FRAMES, OPENING_BALANCE // rules.stake // _FRAMES_IN_WALLET
        )
        exact, within = self.exacts[row], self.within
        if exact is None or within is None or most <= 1:
            return max(1, most)

        def cost(size: int) -> float:
            return max(LEAST_ROUNDS, Floor(exact, size).rounds_needed(within)) * (1 + _FRAME_COST / size)

        return min({max(1, most >> halvings) for halvings in range(4)}, key=cost)
