"""From the flags of `sapper bots` and what a server publishes, to a job."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sapper.loading.options import TypedOptions
from sapper.loading.rows import Row, choose_rows
from sapper.loading.server_games import ServedGames
from sapper_bots.client.addresses import socket_url
from sapper_bots.client.menu import Menu
from sapper_bots.client.solo import most_staked
from sapper_bots.runner.bot_client import check_stake
from sapper_bots.runner.job import Job
from sapper_engine.errors import SapperError
from sapper_engine.protocol.tables import SEATS
from sapper_engine.rules.variant import Variant

DEFAULT_WITHIN = 0.02
DEFAULT_SECONDS = 45
MAX_CONNECTIONS = 20_000
MAX_PROCESSES = 256
# Another machine limits the rounds a second, and small frames get a floor from the fewest rounds.
_LIMITED_FRAME = 16
_SECONDS_FOR_PEOPLE = 0.8
_TABLE_POLICY = "random:3"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True)
class BotsRequest:
    game: str
    options: TypedOptions
    stake: str
    policies: Sequence[str]
    config: Path | None
    url: str | None
    rounds: int | None
    seconds: int | None
    within: float | None
    stepwise: bool
    connections: int | None
    processes: int | None
    allow_faults: bool
    max_faults: float
    min_rtp: float
    seats: int | None
    table: str | None
    plan: str | None
    stop_win: int | None
    stop_loss: int | None
    wallet: Path | None
    name: str | None
    log: Path | None

    def __post_init__(self) -> None:
        for flag, value, most in (
            ("--connections", self.connections, MAX_CONNECTIONS),
            ("--processes", self.processes, MAX_PROCESSES),
        ):
            if value is not None and value > most:
                raise SapperError(f"{flag} is {most:,} at most, not {value:,}")
        if self.rounds and self.within:
            raise SapperError("--rounds and --within each say when a row is done: give one of them")
        if self.is_staked and (self.at_tables or self.within or (self.connections or 1) > 1):
            raise SapperError(
                "--plan and the stops are for one bot that plays alone: "
                "leave out --seats, --table, --within and --connections"
            )
        least = 2 if self.table is None else 1
        if self.seats is not None and not least <= self.seats <= SEATS:
            raise SapperError(f"--seats is {least} to {SEATS}, not {self.seats}")

    @property
    def at_tables(self) -> bool:
        return self.seats is not None or self.table is not None

    @property
    def is_staked(self) -> bool:
        return (self.plan, self.stop_win, self.stop_loss) != (None, None, None)

    @property
    def is_social(self) -> bool:
        """Whether it needs a server that lasts, and that others can see."""
        return (self.table, self.wallet, self.name) != (None, None, None)

    @property
    def is_endless(self) -> bool:
        return self.table is not None and self.rounds is None

    def margin(self) -> float | None:
        """How near each floor must come to its exact return, unless `--rounds` or Ctrl-C ends the run."""
        return None if self.rounds or self.is_endless or self.is_staked else self.within or DEFAULT_WITHIN

    def process_count(self) -> int:
        """The other half of the cores is left for a server on this machine."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.processes or max(1, min(cores // 2, 8))

    def rows(self, game: Variant) -> list[Row]:
        if self.at_tables and game.unshareable:
            raise SapperError(f"{game.name} can't be played at a table: {game.unshareable}")
        # One bot is company enough, unless more are asked for.
        policies = self.policies or (() if self.table is None else (_TABLE_POLICY,))
        if self.is_staked and not policies:
            policies = ["1" if game.usual.names else "end"]
        rows = choose_rows(game, self.options, self.stake, policies, [self.plan] if self.plan else ())
        if self.is_staked and len(rows) > 1:
            raise SapperError("--plan and the stops are for one policy, with one set of options")
        check_stake(max(most_staked(row.rules) for row in rows))
        return rows

    def job(self, url: str, server: Menu) -> Job:
        """The maths comes from the settings that the server publishes, and from no file of ours."""
        games = ServedGames(server.games, None if self.url else self.config, url)
        nearby = urlsplit(socket_url(url)).hostname in _LOOPBACK
        return Job(
            urls=[url],
            rows=self.rows(games.variant(games.load(self.game))),
            rounds=self.rounds or 10**12,
            seconds=self.seconds or (DEFAULT_SECONDS if self.margin() else None),
            stepwise=self.stepwise,
            largest_frame=Job.largest_frame if nearby else _LIMITED_FRAME,
            connections=self.connections or (1 if self.wallet or self.name else 64 if nearby else 16),
            name=self.name,
            allow_faults=self.allow_faults,
            max_faults=self.max_faults,
            min_rtp=self.min_rtp,
            seats=self.seats,
            table=self.table,
            pause=_SECONDS_FOR_PEOPLE if self.is_endless else 0,
        )
