"""Values as people read them."""

from sapper_engine.formats import count, counted, plain, terms

__all__ = ["count", "counted", "plain", "terms"]
