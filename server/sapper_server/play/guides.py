"""The `guide` operation: exact maths for a page, worked out away from the event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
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

_MOST_WAITING = 16


class Guides:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._thread = ThreadPoolExecutor(1)
        self._waiting = 0

    async def guide(self, request: Guide) -> GuideReply:
        rules = self._offer.rules(request.game, request.options, request.stake)
        asked = self._offer.variants[rules.name], tuple(rules.options.items()), rules.stake, request.target
        if self._waiting >= _MOST_WAITING:
            raise Refused("rate_limited", "the server is working out other guides: try again", 1.0)
        self._waiting += 1
        try:
            found = await asyncio.get_running_loop().run_in_executor(self._thread, _guide, *asked)
            return msgspec.convert(found, GuideReply)
        except GameError:
            raise
        except SapperError as error:
            raise Refused("bad_request", str(error)) from None
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


@lru_cache(maxsize=256)
def _guide(game: Variant, options: tuple[tuple[str, int], ...], stake: int, target: int | None) -> Fields:
    return guide(game, dict(options), stake, Fraction(target, stake) if target else None)
