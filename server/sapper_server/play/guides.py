"""The `guide` operation: exact maths for a page."""

from fractions import Fraction
from functools import lru_cache

import msgspec

from sapper_engine.errors import GameError, Refused, SapperError
from sapper_engine.maths.guide import guide
from sapper_engine.protocol.replies import GuideReply
from sapper_engine.protocol.requests import Guide
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.variant import Variant
from sapper_server.play.offer import Offer


def guide_reply(offer: Offer, request: Guide) -> GuideReply:
    rules = offer.rules(request.game, request.options, request.stake)
    try:
        found = _guide(offer.variants[rules.name], tuple(rules.options.items()), rules.stake, request.target)
    except GameError:
        raise
    except SapperError as error:
        raise Refused("bad_request", str(error)) from None
    return msgspec.convert(found, GuideReply)


@lru_cache(maxsize=256)
def _guide(game: Variant, options: tuple[tuple[str, int], ...], stake: int, target: int | None) -> Fields:
    return guide(game, dict(options), stake, Fraction(target, stake) if target else None)
