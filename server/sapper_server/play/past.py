"""Ended rounds as the protocol shows them. The ledger keeps seeds and moves, and the rules give the rest."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace

from sapper_engine.errors import SapperError
from sapper_engine.games.catalogue import Catalogue
from sapper_engine.maths.guide import outlook
from sapper_engine.protocol import shapes
from sapper_engine.protocol.released import published
from sapper_engine.protocol.shapes import Ending, Outlook, Proof
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import Outcome, Series, Stake

Games = Mapping[str, Variant]

# With its receipt, and behind other replies, a page still fits its frame.
_PAGE_BYTES = 200 * 1024


class StoredRound(NamedTuple):
    id: str
    terms: Stake | Series
    conclusion: Conclusion
    ended_at: int | None = None


def rules_of(games: Games, terms: Stake | Series) -> Rules:
    """Those that a round was begun under. Raises `SapperError` if that game is not among these."""
    variant = games.get(terms.game)
    if not (variant and _is_under(terms, variant) and variant.min_stake <= terms.amount <= variant.max_stake):
        catalogue = _catalogue(*games.values())
        variant = catalogue.recorded(terms.game, terms.settings, terms.source)
    return variant.rules(terms.options, terms.amount)


def bare_round(its_id: str, terms: Stake | Series, outcome: Outcome, proof: Proof | None) -> shapes.Round:
    """A round of a game that can't be asked: one that was edited or removed since, or that has a mistake."""
    return shapes.Round(
        *(its_id, terms.game, terms.options, terms.amount, cast(Ending, outcome.status.value)),
        payout=outcome.payout,
        settings=terms.settings,
        source=terms.source,
        proof=proof,
        moves=tuple(outcome.moves),
        staked=terms.amount + outcome.further if outcome.further else None,
        reason=outcome.reason,
    )


def ended_round(
    games: Games, stored: StoredRound, *, scenes: bool = False, with_outlook: bool = False
) -> shapes.Round:
    its_id, terms, conclusion, ended_at = stored
    outcome, proof = conclusion.outcome, conclusion.proof()
    shown = replace(bare_round(its_id, terms, outcome, proof), ended_at=ended_at)
    if outcome.reason == "game_error":
        return shown
    try:
        rules = rules_of(games, terms)
        played = Round(rules, words(*conclusion.seeds) if conclusion.seeds else None)
        played.replay(outcome.moves, outcome.status)
        is_offered = rules.name in games and _is_under(terms, games[rules.name])
        return replace(
            show_round(
                played, its_id, proof, reason=outcome.reason, scenes=scenes, whole=ended_at is not None
            ),
            # What was really paid, even if the rules say otherwise: that is for a verifier to find.
            status=shown.status,
            payout=outcome.payout,
            ended_at=ended_at,
            outlook=Outlook(**outlook(played)) if with_outlook else None,
            published=None if is_offered or ended_at is None else published(rules),
        )
    except SapperError:
        return shown


def page_of(games: Games, stored: list[StoredRound], scenes: bool, with_outlook: bool) -> list[shapes.Round]:
    """As many of the rounds as fit a page."""
    rounds: list[shapes.Round] = []
    size = 0
    for each in stored:
        shown = ended_round(games, each, scenes=scenes, with_outlook=with_outlook)
        size += len(msgspec.json.encode(shown))
        if rounds and size > _PAGE_BYTES:
            break
        rounds.append(shown)
    return rounds


def _is_under(terms: Stake | Series, variant: Variant) -> bool:
    return (variant.source, variant.settings) == (terms.source, terms.settings)


@lru_cache(maxsize=16)
def _catalogue(*games: Variant) -> Catalogue:
    return Catalogue(each.game for each in games)
