"""The `guide` operation: exact maths for a page."""

from fractions import Fraction

import msgspec
from msgspec.structs import replace

from sapper_engine.errors import GameError, Refused, SapperError
from sapper_engine.maths.guide import guide
from sapper_engine.protocol.replies import GuideReply
from sapper_engine.protocol.requests import Guide
from sapper_engine.rules.contract import Options
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.pool import Games, Pool
from sapper_server.analysis.turns import Party

_REMEMBERED = 256


class Guides:
    def __init__(self, offer: Offer, pool: Pool) -> None:
        self._offer = offer
        self._pool = pool
        # The last was used most recently.
        self._known: dict[object, GuideReply] = {}

    async def reply(self, party: Party, request: Guide) -> GuideReply:
        rules = self._offer.any_rules(request.game, request.options, request.stake)
        key = (rules.name, rules.stake, request.target, *rules.options.values())
        if (found := self._known.pop(key, None)) is None:
            try:
                found = await self._pool.run(
                    party, _guide, rules.name, rules.options, rules.stake, request.target
                )
            except GameError as error:
                self._offer.stop(rules, error)
                raise
        self._known[key] = found
        if len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]
        # Each reply gets its request's id.
        return replace(found)


def _guide(games: Games, name: str, options: Options, stake: int, target: int | None) -> GuideReply:
    try:
        found = guide(games[name], options, stake, Fraction(target, stake) if target else None)
    except GameError:
        raise
    except SapperError as error:
        raise Refused("bad_request", str(error)) from None
    return msgspec.convert(found, GuideReply)
