"""A run from start to verdict, in one process or as Locust's master and workers."""

import atexit
import logging
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from typing import Any

import gevent
from locust.env import Environment
from locust.runners import MasterRunner, WorkerRunner

from sapper.commands.load.results import LoadCounts
from sapper.commands.load.scenarios import SCENARIOS, GameFlags, rows_of
from sapper.commands.load.summary import summary
from sapper.commands.load.table import TIMEOUT_SECONDS
from sapper.commands.local_server import LocalServer
from sapper.loading.options import given_options
from sapper.loading.rows import Row
from sapper.loading.server_games import ServedGames, serving
from sapper.reports import show
from sapper_bots.client.addresses import socket_url
from sapper_bots.client.blocking import block_on
from sapper_bots.client.menu import fetch_menu
from sapper_engine.errors import SapperError, quoted
from sapper_engine.statistics.tally import Tally


class Swarm:
    def __init__(self, environment: Environment) -> None:
        """Check the flags, start a server if none was named, and follow Locust's events."""
        assert environment.runner
        self._environment, self._runner = environment, environment.runner
        self._events: Any = environment.events
        self.options: Any = environment.parsed_options
        self.results = LoadCounts()
        self.rows: dict[str, list[Row]] = {}
        self._running = False
        self._ending = threading.RLock()
        # Workers whose results are still to come.
        self._unheard: set[str] = set()
        # The host that `rows` were made for, and the store of our own server.
        self._prepared_for: str | None = None
        self._data_dir: str | None = None
        self._listen()

    def _listen(self) -> None:
        environment, events = self._environment, self._events
        if isinstance(self._runner, WorkerRunner):
            self._runner.register_message("finish", self._answer_master, concurrent=True)
            events.test_start.add_listener(lambda **_: self._runner.send_message("began"))
            events.test_stop.add_listener(self._hand_in)
        else:
            environment.host = environment.host or self._start_server()
            self._prepare()
            # Until a run has passed.
            environment.process_exit_code = 1
            events.test_stop.add_listener(self._judge)
        if isinstance(self._runner, MasterRunner):
            self._runner.register_message("began", lambda msg, **_: self._unheard.add(msg.node_id))
            self._runner.register_message("results", self._take_in)
            events.test_stopping.add_listener(self._collect)
        events.test_start.add_listener(self._begin)
        events.user_error.add_listener(self._count_error)
        # Locust would settle the exit code before it stopped the users.
        events.quitting.add_listener(self._finish)
        gevent.signal_handler(signal.SIGINT, self._interrupt, gevent.getcurrent())

    def report(self, name: str, ms: float, size: int, error: SapperError | None) -> None:
        bound = self.options.max_p99
        self.results.count(name, slow=bool(bound) and ms > bound, failed=error is not None)
        self._events.request.fire(
            request_type="ws",
            name=name,
            response_time=round(ms, 2),
            response_length=size,
            exception=error,
            context={},
        )

    def fail(self, error: SapperError) -> None:
        """Count a failure that belongs to no one request."""
        self._count_error()
        self._runner.stats.log_error("check", "play", str(error))

    def _count_error(self, **_: object) -> None:
        self.results.errors += 1

    def _start_server(self) -> str:
        stack = ExitStack()
        atexit.register(stack.close)
        self._data_dir = stack.enter_context(tempfile.TemporaryDirectory(prefix="sapper-load-"))
        flags = ("--data-dir", self._data_dir, *serving(self.options.game))
        self._own_url = stack.enter_context(LocalServer(*flags)).url
        return self._own_url

    def _prepare(self) -> None:
        options, users = self.options, self._environment.user_classes
        wanted, unwanted = options.tags or list(SCENARIOS), options.exclude_tags or []
        if unknown := [name for name in (*wanted, *unwanted) if name not in SCENARIOS]:
            raise SapperError(f"there is no tag {quoted(unknown[0])}: choose from {', '.join(SCENARIOS)}")
        self.url = socket_url(self._environment.host or "")
        games = ServedGames(block_on(fetch_menu(self.url)).games, None)
        typed = given_options(options.mines, options.cells, options.option)
        flags = GameFlags(
            options.game and games.load(options.game), typed, options.stake, options.policy or ()
        )
        if flags.game and not options.tags and games.variant(flags.game).unshareable:
            wanted.remove("tables")
        # Tags filter tasks, and Locust would go on to spawn the users that are left with none.
        users[:] = [user for user in users if user.__name__.lower() in {*wanted} - {*unwanted}]
        if not users:
            raise SapperError("these tags leave no scenario to run")
        names = [user.__name__.lower() for user in users]
        self.rows = {name: rows_of(SCENARIOS[name], games, flags) for name in names}
        self._prepared_for = self._environment.host

    def _begin(self, **_: object) -> None:
        self._running, self.results = True, LoadCounts()
        try:
            # The web page may have named another server. Otherwise, don't spend the run's time on this.
            if self._prepared_for != self._environment.host:
                self.rows = {}
                self._prepare()
        except SapperError as error:
            logging.error("%s", error)
            self.fail(error)
        self._prepared_for = None
        self.results.tallies = {name: [Tally() for _ in rows] for name, rows in self.rows.items()}

    def _finish(self, **_: object) -> None:
        with self._ending:
            if self._running:
                self._runner.stop()

    def _interrupt(self, main: Any) -> None:
        """Ctrl-C ends the run in order. Left alone, it would strike whichever user was in mid-request."""
        awaits_master = self._running and isinstance(self._runner, WorkerRunner)
        self._finish()
        if not awaits_master:
            gevent.kill(main, KeyboardInterrupt)

    def _answer_master(self, **_: object) -> None:
        """A worker that was slow to start still spawns its users, who play a round each."""
        if self._runner.spawning_greenlet:
            self._runner.spawning_greenlet.join()
        self._finish()
        self._hand_in()

    def _hand_in(self, **_: object) -> None:
        self._running, results, self.results = False, self.results, LoadCounts()
        self._runner.send_message("results", {"packed": results.pack()})

    def _take_in(self, msg: Any, **_: object) -> None:
        self.results.add(LoadCounts.unpack(msg.data["packed"]))
        self._unheard.discard(msg.node_id)

    def _collect(self, **_: object) -> None:
        """Wait for every worker, even one that is too busy to have said that it began, or that it lives.

        Left to itself, the master gives them half a second to finish.
        """
        assert isinstance(self._runner, MasterRunner)
        self._unheard.update(workers := self._runner.clients)
        self._runner.send_message("finish")
        deadline = time.monotonic() + 3 * TIMEOUT_SECONDS
        while time.monotonic() < deadline and self._unheard.intersection(workers):
            gevent.sleep(0.05)

    def _judge(self, **_: object) -> None:
        with self._ending:
            if self._running:
                self._running = False
                self._give_verdict()

    def _give_verdict(self) -> None:
        returns = self.results.returns(self.rows) if self.results.requests else []
        faults = self.results.faults(returns, self.options.max_p99)
        if self._unheard:
            faults.append(f"workers that sent no results: {len(self._unheard)}")
            self._unheard.clear()
        ledgers = self._reconcile(faults)
        for fault in faults:
            # So that the web page and the HTML report show it too.
            self._runner.stats.log_error("check", "verdict", fault)
        self._environment.process_exit_code = int(bool(faults))
        show(summary(self.results, returns, ledgers, faults))

    def _reconcile(self, faults: list[str]) -> str | None:
        """Only our own server's store is within reach."""
        if self._data_dir is None or self.url != self._own_url:
            return None
        command = [sys.executable, "-m", "sapper", "reconcile", "--data-dir", self._data_dir]
        ran = subprocess.run(command, capture_output=True, text=True)
        said = (ran.stdout or ran.stderr).strip().rpartition("\n")[2]
        if ran.returncode:
            faults.append(f"sapper reconcile: {said}")
        return said
