"""The flags that several commands share."""

import re
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, overload

import typer

from sapper_engine.errors import SapperError, quoted

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from sapper_engine.rules.variant import Variant
    from sapper_server.settings import Settings

_MAX_COUNT = 10**12
_COUNT = re.compile(r"([0-9]{1,13}(?:\.[0-9]{1,12})?(?:e\+?[0-9]{1,2})?)([kmgb]?)")
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}

Game = Annotated[str, typer.Option(metavar="NAME", help="A game's name, or a FILE.py of your own.")]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        "-o",
        metavar="NAME=VALUE",
        help="An option of the game. For a report it can be a list, a range or all: 3,5 or 1-12.",
    ),
]
Mines = Annotated[list[str] | None, typer.Option(metavar="N", help="Short for -o mines=N.")]
Cells = Annotated[list[str] | None, typer.Option(metavar="N", help="Short for -o cells=N.")]
Stake = Annotated[str, typer.Option(metavar="COINS", help="The stake of each round.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", envvar="SAPPER_CONFIG", help="A TOML file of settings.")
]
Policies = Annotated[
    list[str] | None,
    typer.Option(
        "--policy",
        metavar="POLICY",
        help="PICKER:STOP, as in first:3, safest:2x or random:end; best; or a FILE.py. Can be repeated.",
    ),
]
PLANS = "flat, martingale, paroli, dalembert, fibonacci, fraction=2%, or a FILE.py."
MOST_STATES = 10**8
States = Annotated[
    str | None,
    typer.Option(
        metavar="N",
        help="How many states the solvers may visit, such as 2M, which take about a minute and 1 GiB. "
        "Without it, the setting `states`.",
    ),
]
BaseStake = Annotated[str, typer.Option(metavar="COINS", help="The base stake, which a plan may vary.")]
Bankroll = Annotated[str, typer.Option(metavar="COINS", help="The balance with which a run begins.")]
RunRounds = Annotated[str, typer.Option(metavar="N", help="The most rounds in a run.")]
RunSeed = Annotated[str, typer.Option(metavar="TEXT", help="The same seed gives the same simulated runs.")]
StopWin = Annotated[str | None, typer.Option(metavar="COINS", help="Stop once the profit reaches this.")]
StopLoss = Annotated[str | None, typer.Option(metavar="COINS", help="Stop once the loss reaches this.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write a report into this folder.")]
DataDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where the private Redis keeps the wallets.")
]
Redis = Annotated[str | None, typer.Option(metavar="URL", help="Use this Redis or Redis Cluster.")]


def store_settings(config: Path | None, data_dir: Path | None, redis: str | None) -> "Settings":
    """For a command that works on a server's store."""
    from sapper.loading.config import load_settings

    return load_settings(config, redis=redis, data_dir=data_dir and str(data_dir))


def store_and_games(
    config: Path | None, data_dir: Path | None, redis: str | None, files: "Sequence[str]" = ()
) -> "tuple[Settings, Mapping[str, Variant]]":
    """For one that needs the server's games too. The file is read once, since it may be a pipe."""
    from sapper.loading.config import read_config, server_settings
    from sapper.loading.games import Games

    tables = read_config(config)
    games = Games(tables, files).enabled(to_serve=False)
    return server_settings(tables, redis=redis, data_dir=data_dir and str(data_dir)), games


@overload
def parse_count(flag: str, typed: str, least: int = ..., most: int = ...) -> int: ...
@overload
def parse_count(flag: str, typed: None, least: int = ..., most: int = ...) -> None: ...
def parse_count(flag: str, typed: str | None, least: int = 1, most: int = _MAX_COUNT) -> int | None:
    """A count as a person types it: `100M`, `1e8`, `100_000_000` or `100,000,000`."""
    if typed is None:
        return None
    match = _COUNT.fullmatch(re.sub(r"[\s_]|,(?=[0-9]{3}\b)", "", typed.lower()))
    count = Decimal(match[1]) * _SUFFIXES[match[2]] if match else None
    if count is None or not least <= count <= most or count % 1:
        top = "1e12, such as 20000, 100M or 1e8" if most == _MAX_COUNT else f"{most:,}"
        raise SapperError(f"{flag} takes a whole number from {least} to {top}, not {quoted(typed)}")
    return int(count)


@overload
def parse_amount(flag: str, typed: str) -> int: ...
@overload
def parse_amount(flag: str, typed: None) -> None: ...
def parse_amount(flag: str, typed: str | None) -> int | None:
    """Micros, from coins above 0."""
    from sapper_engine.rules.money import parse_coins

    try:
        if typed is not None and not parse_coins(typed):
            raise SapperError("it must be above 0")
    except SapperError as error:
        raise SapperError(f"{flag}: {error}") from None
    return None if typed is None else parse_coins(typed)


def parse_states(typed: str | None) -> int | None:
    return parse_count("--states", typed, least=1_000, most=MOST_STATES)


def parse_share(flag: str, typed: str) -> float:
    """A share as a person types it: `0.95`, `0,95` or `95%`."""
    match = re.fullmatch(r"([0-9]{0,3}[.,]?[0-9]{1,12})(%?)", "".join(typed.split()))
    share = Decimal(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None
    if share is None or share > 1:
        raise SapperError(f"{flag} takes a share from 0 to 1, such as 0.95 or 95%, not {quoted(typed)}")
    return float(share)


def parse_points(flag: str, typed: str | None) -> float | None:
    """A share, from points of RTP: `1`, `0.5` or `0.5%`."""
    if typed is None:
        return None
    with suppress(SapperError):
        if share := parse_share(flag, typed.strip().removesuffix("%") + "%"):
            return share
    raise SapperError(f"{flag} takes points above 0 and up to 100, such as 1 or 0.5, not {quoted(typed)}")
