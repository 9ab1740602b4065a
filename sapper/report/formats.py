"""Values as people read them."""

from sapper_engine.formats import counted, plain, terms

__all__ = ["counted", "plain", "terms"]
