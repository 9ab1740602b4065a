"""What a run counted, in one process or in all, and whether that passes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct, field, msgpack

from sapper.loading.rows import Row
from sapper.reports import exact_fields, judged
from sapper_engine.rules.contract import Fields
from sapper_engine.statistics.tally import Tally

# The share of honest runs that fail on RTP. It can be this small since the referee checks each round too.
FALSE_ALARMS = 1e-6


class LoadCounts(Struct):
    # For each scenario, a tally for each of its rows.
    tallies: dict[str, list[Tally]] = field(default_factory=dict)
    # By operation. Locust rounds its percentiles, so the latency bound is judged from these counts.
    requests: dict[str, int] = field(default_factory=dict)
    slow: dict[str, int] = field(default_factory=dict)
    errors: int = 0
    # Wallets whose balance was read back at the end of their play, and agreed.
    wallets: int = 0

    def pack(self) -> bytes:
        return msgpack.encode(self)

    @staticmethod
    def unpack(packed: bytes) -> "LoadCounts":
        return msgpack.decode(packed, type=LoadCounts, dec_hook=lambda _, payouts: Counter(payouts))

    def count(self, name: str, *, slow: bool, failed: bool) -> None:
        self.requests[name] = self.requests.get(name, 0) + 1
        self.slow[name] = self.slow.get(name, 0) + slow
        self.errors += failed

    def add(self, other: "LoadCounts") -> None:
        for scenario, tallies in other.tallies.items():
            for mine, theirs in zip(self.tallies[scenario], tallies, strict=True):
                mine.add(theirs)
        self.requests = dict(Counter(self.requests) + Counter(other.requests))
        self.slow = dict(Counter(self.slow) + Counter(other.slow))
        self.errors += other.errors
        self.wallets += other.wallets

    def returns(self, rows: Mapping[str, Sequence[Row]]) -> list[Fields]:
        """Each row that was played, judged as `sapper bots` judges it."""
        played = [
            (scenario, row, tally)
            for scenario, tallies in self.tallies.items()
            for row, tally in zip(rows[scenario], tallies, strict=True)
            if tally.rounds
        ]
        found = []
        for scenario, row, tally in played:
            exact = row.exact()
            verdict = judged(row, exact, tally, FALSE_ALARMS / len(played))
            found.append({"scenario": scenario, **row.label(), **exact_fields(exact), **verdict})
        return found

    def faults(self, returns: Sequence[Fields], max_p99: float | None) -> list[str]:
        """Why the run fails, if it does."""
        faults = [f"errors: {self.errors:,}"] if self.errors else []
        if not self.requests:
            faults.append("no request was made")
        elif not returns:
            faults.append("no round was played to its end")
        for name, made in self.requests.items():
            if 100 * (slow := self.slow.get(name, 0)) > made:
                faults.append(f"p99 of {name} is over {max_p99:g} ms: {slow:,} of {made:,} took longer")
        return faults + [
            f"RTP of {row['game']} {row['policy']} in {row['scenario']} is outside its pass band"
            for row in returns
            if row["verdict"] == "fail"
        ]
