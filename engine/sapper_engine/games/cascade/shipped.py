"""The paytables that come with the package. None is ever changed or removed: old rounds name them."""

from functools import cache
from importlib.resources import files

from sapper_engine.game import Estimate
from sapper_engine.games.cascade.paytable import Paytable

CURRENT = "draft"

_FOLDER = files(__package__) / "paytables"


@cache
def paytables() -> dict[str, Paytable]:
    found = [
        Paytable(file.read_text("utf-8"), file.name)
        for file in _FOLDER.iterdir()
        if file.name.endswith(".toml")
    ]
    return {paytable.name: paytable for paytable in sorted(found, key=lambda paytable: paytable.name)}


def estimate(paytable: Paytable) -> Estimate:
    """Provisional, from a short run of the plain engine."""
    return Estimate(rtp=0.855, uncertainty=0.05, deviation=2.57, win_chance=0.451, rounds=50_000)
