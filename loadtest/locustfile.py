"""Locust users on real WebSockets. `docs/performance.md` has the scenarios and the flags.

locust -f loadtest/locustfile.py --headless --users 100 --spawn-rate 50 --run-time 20 --tags hot
"""

import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import Any, ClassVar

import gevent
from locust import User, events, tag, task
from locust.env import Environment
from locust.exception import StopUser

from loadtest.swarm import players
from loadtest.swarm.line import Reported
from loadtest.swarm.run import Run
from loadtest.swarm.scenarios import SCENARIOS
from sapper_engine.errors import SapperError, quoted

# Well inside a table's deadline for a turn.
_MOST_THINK_SECONDS = 5
_RETRY_SECONDS = 1


class SapperUser(User):
    abstract = True
    kind: ClassVar[type[players.Player]]
    current: ClassVar[Run]

    def on_start(self) -> None:
        run = self.current
        self._round: Any = None
        rows = run.rows.get(self.kind.scenario, [])
        self._player = self.kind(run.url, rows, run.options.think, run.report, run.results)
        if not rows:
            raise StopUser

    def play(self) -> None:
        # Locust stops a user by killing it. The round goes on in a greenlet of its own, because dropping the
        # rounds in play would drop the long ones, which are the wins, and so bias the RTP.
        self._round = gevent.spawn(self._attempt, self._player.play)
        self._round.get()

    def on_stop(self) -> None:
        self._player.hurry.set()
        if self._round is not None:
            self._round.join()
        self._attempt(self._player.leave)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            return step()
        except Reported:
            pass
        except SapperError as error:
            self.current.fail(error)
        except (LookupError, TypeError) as error:
            self.current.fail(SapperError(f"a reply breaks the protocol: {error!r}"))
        self._player.give_up()
        self._player.hurry.wait(_RETRY_SECONDS)
        return None


class Hot(SapperUser):
    """Deep rounds at five and six mines, with `odds` at each step and no pauses."""

    kind, weight = players.Hot, 2

    @tag("hot")
    @task
    def deep_round(self) -> None:
        self.play()


class Mix(SapperUser):
    """Every game, with time to think."""

    kind, weight = players.Mix, 6

    @tag("mix")
    @task
    def any_game(self) -> None:
        self.play()


class Churn(SapperUser):
    """A new connection for each round."""

    kind, weight = players.Churn, 1

    @tag("churn")
    @task
    def visit(self) -> None:
        self.play()


class Tables(SapperUser):
    """One user is a whole table of four."""

    kind, weight = players.Table, 1

    @tag("tables")
    @task
    def board(self) -> None:
        self.play()


@events.init_command_line_parser.add_listener  # type: ignore[untyped-decorator]
def add_flags(parser: Any) -> None:
    def add(flag: str, metavar: str, help: str, **more: Any) -> None:
        parser.add_argument(flag, metavar=metavar, help=help, include_in_web_ui=False, **more)

    add("--max-p99", "MS", "Fail if any operation's p99 is above this.", type=_up_to(60_000))
    add(
        "--think",
        "SECONDS",
        "The pause before a move in mix and tables.",
        type=_up_to(_MOST_THINK_SECONDS),
        default=1.0,
    )
    add("--policy", "POLICY", "PICKER:STOP, or a file of your own. Can be repeated.", action="append")
    add("--game", "NAME", "Play only this game.")
    add("--mines", "N", "How many mines.", type=int)
    add("--cells", "N", "The size of a classic board.", type=int)
    add("--stake", "COINS", "The stake of each round.", default="1")


@events.init.add_listener  # type: ignore[untyped-decorator]
def set_up(environment: Environment, **_: object) -> None:
    # Like Sapper's own clients, the users go straight to the server.
    os.environ["no_proxy"] = "*"
    try:
        SapperUser.current = Run(environment, lambda: _choose_scenarios(environment))
        SapperUser.current.attach()
    except SapperError as error:
        print(f"sapper: {error}", file=sys.stderr)
        sys.exit(2)


def _choose_scenarios(environment: Environment) -> list[str]:
    """Tags filter tasks, and Locust would go on to spawn the users that are left with none."""
    options: Any = environment.parsed_options
    wanted, unwanted = options.tags or list(SCENARIOS), options.exclude_tags or []
    if unknown := [name for name in (*wanted, *unwanted) if name not in SCENARIOS]:
        raise SapperError(f"there is no tag {quoted(unknown[0])}: choose from {', '.join(SCENARIOS)}")
    users = {user.kind.scenario: user for user in environment.user_classes if issubclass(user, SapperUser)}
    chosen = [name for name in users if name in wanted and name not in unwanted]
    if not chosen:
        raise SapperError("these tags leave no scenario to run")
    environment.user_classes[:] = [users[name] for name in chosen]
    return chosen


def _up_to(most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < float(text) <= most:
            raise ArgumentTypeError(f"must be above 0 and at most {most:,}, not {quoted(text)}")
        return float(text)

    return number
