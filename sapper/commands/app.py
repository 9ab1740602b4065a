"""The `sapper` command. Each command has a module, which imports what is heavy only when it runs."""

import gc
import io
import os
import re
import sys
from typing import Annotated

import typer

from sapper.commands.audit.command import audit
from sapper.commands.bankroll.command import bankroll
from sapper.commands.bots.command import bots
from sapper.commands.load.command import load
from sapper.commands.monitor.command import monitor
from sapper.commands.odds.command import odds
from sapper.commands.play.command import play
from sapper.commands.rank.command import rank
from sapper.commands.reconcile import reconcile
from sapper.commands.reopen.command import reopen
from sapper.commands.serve import serve
from sapper.commands.verify.command import verify
from sapper.commands.wallet import command as wallet
from sapper_engine.errors import SapperError

EXAMPLES = {
    "serve": ("", "--game my_game.py", "--host 0.0.0.0 --workers 4 --config sapper.toml"),
    "play": ("", "--game classic --cells 36 --mines 4 --stake 2.50"),
    "bots": (
        "--within 1 --seconds 120",
        "--policy safest:2x --plan martingale --stop-win 20 --log rounds.jsonl",
        "--url 127.0.0.1:8765 --min-rtp 95%",
    ),
    "odds": (
        "--mines 3,5 --policy safest:2x --bounds",
        "--mines all --sheet --out out/sheet",
        "--game blackjack --strategy",
    ),
    "bankroll": (
        "--policy safest:2x --stake 10 --plan flat --plan martingale",
        "--plan fraction=2% --rounds 500 --stop-win 200 --out out/bankroll",
    ),
    "rank": ("entries --game blackjack", "entries --game dice --bankroll 100 --stop-win 20 --json"),
    "audit": ("--game ladder --out out/ladder", "--check out/ladder/report.json"),
    "verify": ("rounds.json --strict", "--game classic --server-seed SEED --client-seed TEXT"),
    "reconcile": ("", "--redis redis://127.0.0.1:6379 --json"),
    "monitor": ("--config sapper.toml", "--reset ladder", "--reset all --redis redis://127.0.0.1:6379"),
    "reopen": ("plinko --config sapper.toml",),
    "wallet": ("list --sort balance", "show Ada --config sapper.toml", "block 3f9c0a17b2e84d56c1aa"),
    "wallet list": ("--sort balance --limit 10", "ada --only connected --json"),
    "wallet show": ("Ada", "3f9c0a17b2e84d56c1aa --redis redis://127.0.0.1:6379 --json"),
    "wallet history": ("Ada", "Ada --limit 1000 --json > rounds.json"),
    "wallet rename": ('Ada "Ada L"', '3f9c0a17b2e84d56c1aa ""'),
    "wallet hide": ("Ada", "Ada --undo"),
    "wallet block": ("Ada", "Ada --undo"),
    "wallet delete": ("Ada", "3f9c0a17b2e84d56c1aa --yes --data-dir /var/lib/sapper"),
    "load": (
        "--headless --users 100 --spawn-rate 50 --run-time 20 --tags hot --max-p99 50",
        "--master --expect-workers 2 --host ws://10.0.0.5:8765",
        "--worker --master-host 10.0.0.9",
    ),
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _examples(name: str) -> str:
    # Click leaves the lines of a paragraph alone if it begins with this character.
    return "\b\nExamples:" + "".join(f"\n  sapper {name} {flags}".rstrip() for flags in EXAMPLES[name])


for command in (serve, play, bots, odds, bankroll, rank, audit, verify, reconcile, monitor, reopen):
    app.command(epilog=_examples(command.__name__))(command)
_wallet = typer.Typer(no_args_is_help=True, help="Look after players' wallets, even while servers run.")
app.add_typer(_wallet, name="wallet", epilog=_examples("wallet"))
for _command in wallet.COMMANDS:
    _name = _command.__name__.rstrip("_")
    _wallet.command(_name, epilog=_examples(f"wallet {_name}"))(_command)
# With no short flag of its own, it can't mistake a part of Locust's `-t1h` for one.
_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": ["--help"]}
app.command(epilog=_examples("load"), context_settings=_PASS_ON, options_metavar="[LOCUST'S FLAGS]")(load)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sapper {version('sapper')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A play-money game server that proves it pays what its maths says.

    Exit codes: 0, done and every check passed; 1, a check failed; 2, could not run.
    """


def run() -> None:
    """The command as a process of its own."""
    has_own_code = re.search(r"--(policy|plan)[=\0][^\0]*\.py", "\0".join(sys.argv), re.IGNORECASE)
    # Locust reads keys from the terminal, which a supervised process may not.
    if has_own_code and hasattr(os, "fork") and sys.argv[1] != "load":
        from sapper.loading.python.watchdog import supervise

        supervise()
    main()


def main() -> None:
    # numpy would start a thread for each core, and reserve its memory, for matrices that we don't have.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The solvers make millions of small objects that last, and the collector would keep walking them.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks × or a player's script still gets the results.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="sapper")
    except SapperError as error:
        print(f"sapper: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("sapper: out of memory", file=sys.stderr)
        sys.exit(2)
