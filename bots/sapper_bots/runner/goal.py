"""How large each row's frames are, how high its floor has come, and when it has had rounds enough."""

from collections.abc import Sequence
from dataclasses import replace

from sapper_bots.client.chooser import Chooser
from sapper_bots.client.solo import most_staked
from sapper_bots.runner.job import Job
from sapper_bots.runner.outcome import Frames, RunOutcome
from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import OPENING_BALANCE
from sapper_engine.statistics.floor import Floor, departing_share

LEAST_ROUNDS = 10_000
ROUNDS_WITHOUT_FLOOR = 20_000
# What a request and its receipt cost, in rounds.
_FRAME_COST = 80
# Too few frames would give no floor at all, and a wallet that holds too few would often send short ones.
_LEAST_FRAMES, _FRAMES_IN_WALLET = 100, 6


class Goal:
    def __init__(self, job: Job, exacts: Sequence[Distribution | None], within: float | None) -> None:
        """Without `within`, the rounds are as many as the job says."""
        self.exacts, self.within = exacts, within
        sizes = {row: self._frame_size(job, row) for row in range(len(exacts))}
        solved = {row: exact for row, exact in enumerate(exacts) if exact}
        estimated = [row for row, (rules, _) in enumerate(job.rows) if rules.estimate]
        self.job = replace(job, frame_sizes=sizes, unscored=frozenset([*solved, *estimated]))
        self._floors = {row: (Floor(exact, sizes[row]), Floor(exact, 1)) for row, exact in solved.items()}

    def floors(self, outcome: RunOutcome, row: int) -> Fields:
        """For a JSON row. A server that has broken a rule has no floor."""
        job, counts = self.job, outcome.rows[row]
        frames = counts.stepwise if job.stepwise else counts.frames
        floors = None if outcome.foul else self._floors.get(row)
        return {
            "rtp_floor": floors and floors[0].at(self._share(frames)),
            "frame_rounds": job.frame_size(row),
            "frames": frames.clean,
            "departures": frames.departed,
            "stepwise_floor": floors and floors[1].at(self._share(counts.stepwise)),
            "stepwise_rounds": counts.stepwise.clean,
        }

    def is_met(self, outcome: RunOutcome, row: int) -> bool:
        if self.within is None:
            return False
        rounds = outcome.rows[row].tally.rounds
        if row not in self._floors:
            return rounds >= ROUNDS_WITHOUT_FLOOR
        # No number of rounds makes up for a departure that was not expected.
        is_lost = outcome.rows[row].frames.departed > 0 and not self.job.allow_faults
        return rounds >= LEAST_ROUNDS and (is_lost or not self.falls_short(outcome, row))

    def falls_short(self, outcome: RunOutcome, row: int) -> bool:
        """Whether a row has a floor, and that is further under its exact return than was asked."""
        floor = self.floors(outcome, row)["rtp_floor"]
        return (
            floor is not None and self.within is not None and floor < self._floors[row][0].rtp - self.within
        )

    def _share(self, frames: Frames) -> float:
        return departing_share(frames.clean, frames.departed, expects_faults=self.job.allow_faults)

    def _frame_size(self, job: Job, row: int) -> int:
        """Larger frames are cheaper by the round, and smaller ones need fewer rounds."""
        rules, policy = job.rows[row]
        is_one_by_one = job.stepwise or job.allow_faults or job.at_tables
        if is_one_by_one or Chooser(rules, policy).fixed_moves is None:
            return 1
        affordable = OPENING_BALANCE // most_staked(rules) // _FRAMES_IN_WALLET
        most = min(job.largest_frame, job.rounds // _LEAST_FRAMES, affordable)
        exact, within = self.exacts[row], self.within
        if exact is None or within is None or most <= 1:
            return max(1, most)

        def cost(size: int) -> float:
            return max(LEAST_ROUNDS, Floor(exact, size).rounds_needed(within)) * (1 + _FRAME_COST / size)

        return min(range(most, most // 3, -1 - most // 12), key=cost)
