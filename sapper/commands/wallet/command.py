import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sapper.commands import flags
from sapper_engine.errors import SapperError

if TYPE_CHECKING:
    from sapper_engine.document import Document

Wallet = Annotated[str, typer.Argument(metavar="WALLET", help="Its id, or its name if no other has that.")]
IsId = Annotated[bool, typer.Option("--id", help="WALLET is an id, even if a player has taken it as a name.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1, help="Show this many at most.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


def list_(
    name: Annotated[str, typer.Argument(metavar="TEXT", help="Only names that hold this.")] = "",
    only: Annotated[
        Literal["connected", "hidden", "blocked"] | None, typer.Option(help="Only wallets in this state.")
    ] = None,
    sort: Annotated[Literal["used", "balance"], typer.Option(help="Latest, or richest, first.")] = "used",
    limit: Limit = 50,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """List wallets."""
    from sapper.commands.wallet import report

    _print(report.listing(flags.store_settings(config, data_dir, redis), name, only, sort, limit), as_json)


def show(
    wallet: Wallet,
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Show a wallet, with the totals of all its play."""
    from sapper.commands.wallet import report

    _print(
        report.details(flags.store_settings(config, data_dir, redis), report.Typed(wallet, is_id)), as_json
    )


def history(
    wallet: Annotated[
        str, typer.Argument(metavar="WALLET", help="Its id or its name, or the id of one of its rounds.")
    ],
    limit: Limit = 20,
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """List a wallet's last rounds, or answer for one with a receipt. `sapper verify` reads the JSON."""
    from sapper.commands.wallet import report

    settings, games = flags.store_and_games(config, data_dir, redis)
    _print(report.history(settings, report.Typed(wallet, is_id), games, limit), as_json)


def rename(
    wallet: Wallet,
    name: Annotated[str, typer.Argument(metavar="NAME", help='The new name, or "" for none.')],
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Give a wallet another name. Its player can change it again, unless it is hidden."""
    from sapper.commands.wallet import report

    settings = flags.store_settings(config, data_dir, redis)
    _print(report.rename(settings, report.Typed(wallet, is_id), name), as_json)


def hide(
    wallet: Wallet,
    undo: Undo = False,
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Take a wallet off the leaderboard and the feed, and lock its name. It can still play."""
    from sapper.commands.wallet import report

    settings = flags.store_settings(config, data_dir, redis)
    _print(report.amend(settings, report.Typed(wallet, is_id), "hidden", not undo), as_json)


def block(
    wallet: Wallet,
    undo: Undo = False,
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """End a wallet's connection and round, and refuse it from now on. Its coins and history stay."""
    from sapper.commands.wallet import report

    settings = flags.store_settings(config, data_dir, redis)
    _print(report.amend(settings, report.Typed(wallet, is_id), "blocked", not undo), as_json)


def delete(
    wallet: Wallet,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    is_id: IsId = False,
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """End a wallet's round and connection, and erase it with its history."""
    from sapper.commands.wallet import report

    settings, typed = flags.store_settings(config, data_dir, redis), report.Typed(wallet, is_id)
    if not yes:
        typed, described = report.identify(settings, typed)
        if not _ask(f"Delete {described} and its history, for good?"):
            raise SapperError("nothing was deleted: answer yes, or give --yes")
    _print(report.delete(settings, typed), as_json)


def _ask(question: str) -> bool:
    # On stderr, since stdout is for the results.
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _print(document: "Document", as_json: bool) -> None:
    from sapper.reports import publish

    publish(document, None, as_json)


COMMANDS = (list_, show, history, rename, hide, block, delete)
