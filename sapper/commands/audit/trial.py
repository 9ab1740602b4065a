"""Playing streams side by side, a slice at a time, with a progress bar and a clean stop on Ctrl-C."""

import os
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from sapper.interrupts import interrupts
from sapper.reports.progress import progress_bar
from sapper_engine.simulation.lineup import Lineup
from sapper_engine.simulation.simulator import Batch
from sapper_engine.simulation.streams import Stream
from sapper_engine.statistics.tally import Tally

# A policy's memory passes from stream to stream, so reports depend on the plain engine's slices being this.
_LEAST_SLICE = 1_000
# Ctrl-C is heard between slices, so one should take well under a second.
_MOST_ROUNDS, _MOST_WORDS = 1 << 20, 1 << 24


class Totals:
    """What each of a lineup's simulators has given so far, and the same row by row."""

    def __init__(self, lineup: Lineup) -> None:
        self.batches = [group.simulator.empty_batch() for group in lineup.groups]
        by_place = {
            place: tally
            for group, batch in zip(lineup.groups, self.batches, strict=True)
            for place, tally in zip(group.places, batch.tallies, strict=True)
        }
        self.tallies: list[Tally] = [by_place[place] for place in sorted(by_place)]

    def add(self, batches: Sequence[Batch]) -> None:
        for total, more in zip(self.batches, batches, strict=True):
            total.add(more)


class PlayedStream(Totals):
    """Every simulator reads the stream from its start, so a row's figures don't depend on the other rows."""

    def __init__(self, lineup: Lineup, seed: str, name: str) -> None:
        super().__init__(lineup)
        self.name = name
        self.rounds = 0
        # Rounds so far, and what each row had returned by then.
        self.progress: list[tuple[int, list[float]]] = []
        self._players = [
            (simulator, Stream(seed, name), [Stream(seed, f"{name}/{p.name}") for p in simulator.policies])
            for simulator, _ in lineup.groups
        ]

    @property
    def words(self) -> int:
        dealt = max(source.drawn for _, source, _ in self._players)
        return dealt + sum(own.drawn for _, _, picks in self._players for own in picks)

    def advance(self, rounds: int) -> None:
        self.add([simulator.run(source, picks, rounds) for simulator, source, picks in self._players])
        self.rounds += rounds
        # Points at a fixed ratio stay few, however long the run.
        if not self.progress or self.rounds > 1.05 * self.progress[-1][0]:
            self.progress.append((self.rounds, [tally.paid / tally.staked for tally in self.tallies]))


class Trial:
    """Plays a stream of each size, or until Ctrl-C. Each plays some rounds at least."""

    def __init__(self, lineup: Lineup, seed: str, sizes: Sequence[int]) -> None:
        self.lineup = lineup
        self.seed = seed
        self._sizes = {PlayedStream(lineup, seed, f"stream-{n}"): size for n, size in enumerate(sizes, 1)}
        self.streams = list(self._sizes)
        with interrupts() as self._stop, progress_bar("Simulating", sum(sizes)) as self._show_progress:
            if lineup.is_compiled:
                self._play_in_threads()
            else:
                self._play_in_turn()
        self.pooled = Totals(lineup)
        for stream in self.streams:
            self.pooled.add(stream.batches)

    def _play_in_turn(self) -> None:
        """A user's code runs in one thread, and in an order that can be repeated."""
        while any(map(self._is_unfinished, self.streams)):
            for stream in filter(self._is_unfinished, self.streams):
                self._play_slice(stream, _LEAST_SLICE)

    def _play_in_threads(self) -> None:
        def play(stream: PlayedStream) -> PlayedStream:
            # Slices grow by a third, which suits a chart of convergence.
            size = min(stream.rounds // 3, _MOST_ROUNDS, _MOST_WORDS * stream.rounds // (stream.words or 1))
            self._play_slice(stream, max(size, _LEAST_SLICE))
            return stream

        with ThreadPoolExecutor(os.cpu_count() or 1) as pool:
            running = {pool.submit(play, stream) for stream in self.streams}
            while running:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                played = [future.result() for future in done]
                running |= {pool.submit(play, stream) for stream in filter(self._is_unfinished, played)}

    def _play_slice(self, stream: PlayedStream, size: int) -> None:
        stream.advance(size := min(size, self._sizes[stream] - stream.rounds))
        self._show_progress(size)

    def _is_unfinished(self, stream: PlayedStream) -> bool:
        return stream.rounds < (1 if self._stop.is_set() else self._sizes[stream])
