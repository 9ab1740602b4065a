"""The odds at a table, for one seat's stake. They follow from what everyone is shown."""

from sapper_engine.errors import GameError
from sapper_engine.protocol.following import followed
from sapper_engine.protocol.replies import OddsReply
from sapper_engine.protocol.shapes import Round
from sapper_engine.protocol.showing import show_odds
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.pool import Games
from sapper_server.analysis.turns import Party
from sapper_server.play.odds import quick_odds


async def seat_odds(offer: Offer, party: Party, shown: Round, stake: int) -> OddsReply:
    rules = offer.variants[shown.game].rules(shown.options, stake)
    try:
        return quick_odds(offer, followed(rules, shown)) or await offer.pool.run(party, _odds, shown, stake)
    except GameError as error:
        offer.stop(rules, error)
        raise


def _odds(games: Games, shown: Round, stake: int) -> OddsReply:
    rules = games[shown.game].rules(shown.options, stake)
    return OddsReply(show_odds(rules, followed(rules, shown).state))
