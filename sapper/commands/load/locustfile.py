"""Locust users on real WebSockets. `docs/how-to/load-test.md` has the scenarios and the flags."""

import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, ClassVar

from locust import User, events, tag
from locust.env import Environment
from locust.exception import StopUser

from sapper.commands.load.scenarios import SCENARIOS
from sapper.commands.load.swarm import Swarm
from sapper.commands.load.users import LoadUser
from sapper_bots.client.blocking import submit
from sapper_engine.errors import SapperError, quoted

# Well inside a table's deadline for a turn.
_MOST_THINK_SECONDS = 5


class SapperUser(User):
    """Locust stops a user by killing its greenlet. Its round is on the clients' event loop, and goes on."""

    abstract = True
    scenario: ClassVar[str]
    swarm: ClassVar[Swarm]

    def on_start(self) -> None:
        swarm, self._user = self.swarm, None
        if not (rows := swarm.rows.get(self.scenario)):
            raise StopUser
        self._user = LoadUser(
            self.scenario, swarm.url, rows, swarm.options.think, swarm.report, swarm.results
        )

    def play(self) -> None:
        if self._user:
            self._submit(self._user.play()).result()

    def on_stop(self) -> None:
        if self._user:
            self._submit(self._user.leave()).result()

    def _submit(self, step: Coroutine[Any, Any, None]) -> Future[None]:
        async def checked() -> None:
            try:
                await step
            except SapperError as error:
                self.swarm.fail(error)

        return submit(checked())


# Locust looks for its users among this module's classes: Hot, Mix, Churn and Tables.
for _name, _scenario in SCENARIOS.items():
    _members = {
        "scenario": _name,
        "weight": _scenario.weight,
        "tasks": [tag(_name)(lambda user: user.play())],
    }
    globals()[_name.title()] = type(_name.title(), (SapperUser,), {**_members, "__module__": __name__})


@events.init_command_line_parser.add_listener  # type: ignore[untyped-decorator]
def add_flags(parser: Any) -> None:
    def add(flags: str, metavar: str, help: str, **more: Any) -> None:
        parser.add_argument(*flags.split(), metavar=metavar, help=help, include_in_web_ui=False, **more)

    add("--max-p99", "MS", "Fail if any operation's p99 is above this.", type=_up_to(60_000))
    add("--think", "SECONDS", "The pause in mix and tables.", type=_up_to(_MOST_THINK_SECONDS), default=1.0)
    add("--policy", "POLICY", "PICKER:STOP, or a file of your own. Can be repeated.", action="append")
    add("--game", "NAME", "Play only this game: a name, or a FILE.py of your own.")
    add("-o --option", "NAME=VALUE", "An option of the game. Can be repeated.", action="append")
    add("--mines", "N", "How many mines.", type=int)
    add("--cells", "N", "The size of a classic board.", type=int)
    add("--stake", "COINS", "The stake of each round.", default="1")


@events.init.add_listener  # type: ignore[untyped-decorator]
def set_up(environment: Environment, **_: object) -> None:
    try:
        SapperUser.swarm = Swarm(environment)
    except SapperError as error:
        print(f"sapper: {error}", file=sys.stderr)
        sys.exit(2)


def _up_to(most: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < float(text) <= most:
            raise ArgumentTypeError(f"must be above 0 and at most {most:,}, not {quoted(text)}")
        return float(text)

    return number
