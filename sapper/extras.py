"""Heavy parts are extras. A command that lacks one says how to install it."""

from importlib.util import find_spec

from sapper_engine.errors import SapperError


def require(extra: str, feature: str, *modules: str) -> None:
    """Raise unless the modules, which `feature` needs and `extra` brings, are installed."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise SapperError(
            f"{feature} needs {', '.join(missing)}: in a clone of Sapper, run pip install '.[{extra}]'"
        )
