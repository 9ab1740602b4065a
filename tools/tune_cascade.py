"""Design a cascade paytable: fit its pays, compare candidates, freeze one, and test that one once.

Run it in a clone with an editable install. Every run but `fit` is recorded beside the shipped paytables.
"""

import json
import math
import re
import secrets
import sys
from pathlib import Path

import typer

from sapper.commands.audit.trial import Trial
from sapper.loading.rows import choose_rows
from sapper.loading.text_files import read_text
from sapper.reports import Document, Section, show
from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.figures import enter, figures
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.kernel import Counts, counts_of
from sapper_engine.games.cascade.paytable import LINES, Paytable
from sapper_engine.games.cascade.report import candidates
from sapper_engine.games.cascade.spin import spin
from sapper_engine.games.simulations import simulation_of
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import words
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.lineup import Lineup, Method

FOLDER = Path(str(shipped.FOLDER))
TARGET, RTP_TOLERANCE, SHAPE_TOLERANCE = 0.97, 0.002, 0.03
# The published slot whose shape we aim for.
MODEL: Fields = {
    "paytable": "model",
    "sample": "published",
    "measured_rtp": 0.9709,
    "parts": {"first_board": 0.3962, "later_stages": 0.3698, "free_sequences": 0.2050},
    "shares": {"nothing": 0.5610, "under_stake": 0.2496, "even": 0.0055, "over_stake": 0.1839},
}
STREAM_ROUNDS, DEVELOPMENT_STREAMS, HOLDOUT_STREAMS, LIVE_ROUNDS = 10_000_000, 4, 10, 1_000_000
# Eight figures are compared, so an honest live run fails about one time in 2,000.
LIVE_STANDARD_ERRORS = 4

app = typer.Typer(help=__doc__, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.command()
def fit(file: Path) -> None:
    """Rescale a candidate's pays, in place, to round numbers that return 97%."""
    paytable = _read(file)
    _refuse_frozen(paytable)
    counts = _simulate(paytable, "fit", DEVELOPMENT_STREAMS)
    pays = iter(fitted_pays(paytable, counts.exposure, TARGET * LINES * DEVELOPMENT_STREAMS * STREAM_ROUNDS))
    text = re.sub(
        r"#.*|(pays\s*=\s*)\[[^]]+]", lambda m: f"{m[1]}{next(pays)}" if m[1] else m[0], paytable.text
    )
    file.write_bytes(Paytable(text, "the fitted text").text.encode())
    print(text)


@app.command()
def compare(files: list[Path]) -> None:
    """Run candidates on the development seed, and show them beside the model."""
    for paytable in [_read(file) for file in files]:
        if shipped.trial(paytable, "development") is None:
            counts = _simulate(paytable, "development", DEVELOPMENT_STREAMS)
            _record(paytable, "development", "development", counts)
    _show()


@app.command()
def freeze(file: Path) -> None:
    """Copy a candidate into the package. Commit it before its holdout."""
    paytable = _read(file)
    _refuse_frozen(paytable)
    if not re.fullmatch(r"[a-z0-9-]+", paytable.name):
        raise SapperError("a frozen paytable's name is also its file's: use only a to z, digits and hyphens")
    if shipped.trial(paytable, "development") is None:
        raise SapperError(f"{file} has had no development run as it stands: compare it first")
    (FOLDER / f"{paytable.name}.toml").write_bytes(paytable.text.encode())
    shipped.paytables.cache_clear()
    print(f"Froze {paytable.name}, SHA-256 {paytable.sha256}")


@app.command()
def holdout(name: str) -> None:
    """Run a frozen paytable, once, on a seed that is drawn now. The result becomes its estimate."""
    paytable = _untried(name, "holdout")
    seed = f"holdout-{secrets.token_hex(8)}"
    run = _record(paytable, "holdout", seed, _simulate(paytable, seed, HOLDOUT_STREAMS))
    _show()
    raise typer.Exit(1 if misses(run) else 0)


@app.command()
def live(name: str) -> None:
    """Play the plain rules as a server does, on seeds from the OS, and hold them against the holdout."""
    paytable = _untried(name, "live")
    expected = shipped.trial(paytable, "holdout")
    if expected is None:
        raise SapperError(f"{name} needs its holdout first")
    counts = counts_of(paytable)
    for _ in range(LIVE_ROUNDS):
        enter(counts, spin(paytable, words(secrets.token_hex(32), secrets.token_hex(8))))
    distances = standard_errors(_record(paytable, "live", None, counts), expected)
    _show()
    for figure, distance in distances.items():
        print(f"{figure}: {distance:+.2f} standard errors from the holdout")
    raise typer.Exit(1 if max(map(abs, distances.values())) > LIVE_STANDARD_ERRORS else 0)


def fitted_pays(paytable: Paytable, exposure: Integers, wanted: float) -> list[list[int]]:
    """Pays in proportion to the present ones, which would have paid `wanted` on the same wins.

    Pays don't change which boards come, so the return is linear in them and one run serves every choice.
    The pay that matters most is rounded first, and the later ones make up for it.
    """
    pays = {(s, k): pay for s, symbol in enumerate(paytable.symbols) for k, pay in enumerate(symbol.pays)}
    waiting = sorted((key for key in pays if exposure[key]), key=lambda key: exposure[key])
    while waiting:
        scale = wanted / sum(int(exposure[key]) * pays[key] for key in waiting)
        key = waiting.pop()
        ideal = max(1.0, scale * pays[key])
        step = 1 if ideal < 20 else 5 if ideal < 200 else 50
        pays[key] = step * round(ideal / step)
        wanted -= int(exposure[key]) * pays[key]
    return [
        [pays[s, k] for k in range(len(symbol.pays))]
        for s, symbol in enumerate(paytable.symbols)
        if symbol.pays
    ]


def misses(run: Fields) -> list[str]:
    """The figures that are too far from their aims."""
    missed = ["RTP"] if abs(run["measured_rtp"] - TARGET) > RTP_TOLERANCE else []
    return missed + [name for name, gap in _gaps(run).items() if gap > SHAPE_TOLERANCE]


def standard_errors(run: Fields, expected: Fields) -> dict[str, float]:
    """How far the RTP, its parts and the shares lie from those of an independent run."""
    spread = math.sqrt(1 / run["rounds"] + 1 / expected["rounds"])
    distances = {"RTP": (run["measured_rtp"] - expected["measured_rtp"]) / (expected["deviation"] * spread)}
    for name, (low, high) in expected["part_intervals"].items():
        deviation = (high - low) / (2 * 1.96) * math.sqrt(expected["rounds"])
        distances[name] = (run["parts"][name] - expected["parts"][name]) / (deviation * spread)
    for name, share in expected["shares"].items():
        distances[name] = (run["shares"][name] - share) / (math.sqrt(share * (1 - share)) * spread)
    return distances


def _gaps(run: Fields) -> dict[str, float]:
    return {
        name: abs(run[kind][name] - aim) for kind in ("parts", "shares") for name, aim in MODEL[kind].items()
    }


def _read(file: Path) -> Paytable:
    return Paytable(read_text(file), str(file))


def _refuse_frozen(paytable: Paytable) -> None:
    if paytable.name in shipped.paytables():
        raise SapperError(f"{paytable.name} is frozen: give the next candidate a new name")


def _untried(name: str, sample: str) -> Paytable:
    paytable = shipped.paytables().get(name)
    if paytable is None:
        raise SapperError(f"{name} is not frozen: choose from {', '.join(shipped.paytables())}")
    if any((run["paytable"], run["sample"]) == (name, sample) for run in shipped.trials()):
        raise SapperError(f"{name} has had its {sample} run: a second try would be a way to pick the result")
    return paytable


def _simulate(paytable: Paytable, seed: str, streams: int) -> Counts:
    game = simulation_of(Variant(Cascade).usual).redesigned(paytable.text, paytable.name)
    trial = Trial(
        Lineup(choose_rows(game, {}, "1", None), simulation_of, Method()), seed, [STREAM_ROUNDS] * streams
    )
    if any(stream.rounds < STREAM_ROUNDS for stream in trial.streams):
        raise SapperError("interrupted: nothing was recorded")
    return counts_of(paytable, trial.pooled.batches[0].events)


def _record(paytable: Paytable, sample: str, seed: str | None, counts: Counts) -> Fields:
    run = {
        "paytable": paytable.name,
        "sha256": paytable.sha256,
        "sample": sample,
        "seed": seed,
        **figures(counts),
    }
    lines = ",\n".join(map(json.dumps, [*shipped.trials(), run]))
    (FOLDER / shipped.TRIALS).write_bytes(f"[\n{lines}\n]\n".encode())
    shipped.trials.cache_clear()
    return run


def _show() -> None:
    notes = [
        f"{run['paytable']}, {run['sample']}: shape within {100 * max(_gaps(run).values()):.2f} points; "
        + (f"misses on {', '.join(missed)}" if (missed := misses(run)) else "meets every aim")
        for run in shipped.trials()
        if run["sample"] != "live"
    ]
    show(Document("Cascade candidates", {}, [Section("", [candidates([MODEL, *shipped.trials()]), *notes])]))


if __name__ == "__main__":
    try:
        if not FOLDER.resolve().is_relative_to(Path(__file__).resolve().parents[1]):
            raise SapperError(
                f"runs would be recorded outside this clone, in {FOLDER}: pip install -e '.[all]'"
            )
        app()
    except SapperError as error:
        print(f"tune_cascade: {error}", file=sys.stderr)
        sys.exit(2)
