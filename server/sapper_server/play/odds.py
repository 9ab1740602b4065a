"""The odds of an open round: at once where they are quick or known, and otherwise from the pool."""

from time import monotonic

from sapper_engine.errors import GameError
from sapper_engine.protocol.replies import OddsReply
from sapper_engine.protocol.showing import show_odds
from sapper_engine.rules.round import Round, take_up
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.turns import Party
from sapper_server.play.past import Games, rules_of
from sapper_server.store.books.ledger import Stake

_QUICK_SECONDS = 0.002


class _NotQuick(BaseException):
    """It must pass through whatever catches a game's own errors."""


def quick_odds(offer: Offer, played: Round) -> OddsReply | None:
    deadline = monotonic() + _QUICK_SECONDS

    def poll() -> None:
        if monotonic() > deadline:
            raise _NotQuick

    try:
        return OddsReply(show_odds(played.rules, played.state, poll))
    except _NotQuick:
        return None
    except GameError as error:
        offer.stop(played.rules, error)
        raise


async def slow_odds(offer: Offer, party: Party, stake: Stake, moves: list[int]) -> OddsReply:
    try:
        return await offer.pool.run(party, _odds_after, stake, moves)
    except GameError as error:
        offer.stop(rules_of(offer.variants, stake), error)
        raise


def _odds_after(games: Games, stake: Stake, moves: list[int]) -> OddsReply:
    played = take_up(rules_of(games, stake), stake.server_seed, stake.client_seed, moves)
    return OddsReply(show_odds(played.rules, played.state))
