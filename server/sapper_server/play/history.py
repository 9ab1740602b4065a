"""Ended rounds as the protocol shows them. The ledger keeps seeds and moves; the rules give the rest."""

import re
from itertools import pairwise
from typing import NamedTuple

import msgspec

from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.maths.guide import outlook
from sapper_engine.protocol.requests import History
from sapper_engine.protocol.sent import Outlook, PastRound
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import words
from sapper_engine.rules.pauses import may_pause
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_server.play.offer import Offer
from sapper_server.store import Store
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import End, Outcome, Stake, round_id
from sapper_server.store.books.wallets import Wallet

_PAGE_BYTES = 256 * 1024


def describe_bare(stake: Stake, outcome: Outcome) -> Fields:
    """A round of a game that can't be asked: one that was edited or removed since, or that has a mistake."""
    terms = {name: getattr(stake, name) for name in ("game", "options", "settings", "source")}
    return terms | {"stake": stake.amount} | msgspec.structs.asdict(outcome)


def describe_ended(rules: Rules, conclusion: Conclusion, *, with_outlook: bool = False) -> Fields:
    outcome, proof = conclusion.outcome, conclusion.proof()
    played = Round(rules, words(*conclusion.seeds or ("", "")))
    played.replay(outcome.moves, outcome.status)
    fields = played.describe(disclose=proof is not None)
    if with_outlook:
        fields["outlook"] = Outlook(**outlook(played))
    # What was really paid, even if the rules now say otherwise: that is for a verifier to find.
    return fields | {"status": outcome.status, "payout": outcome.payout, "proof": proof}


class StoredRound(NamedTuple):
    id: str
    stake: Stake
    ended_at: int
    conclusion: Conclusion


async def read_history(store: Store, wallet: Wallet, request: History) -> tuple[list[StoredRound], int]:
    """The rounds, newest first, and how many of the oldest are no longer kept."""
    through = wallet.last if request.before is None else min(wallet.last, _number(wallet, request.before) - 1)
    # A round is two entries, and a refill can come only between two rounds.
    after = max(0, through - 3 * request.limit - 2)
    stored, entries = await store.wallets.read(wallet.id, after, max(0, through - after))
    pairs = [
        (stake, end)
        for stake, end in pairwise(entries)
        if type(stake) is Stake and type(end) is End and end.number <= through
    ]
    rounds = []
    for stake, end in pairs[::-1][: request.limit]:
        in_play = bool(stake.board) and await store.boards.in_play(stake.board)
        seeds = end.seeds if stake.board else (stake.server_seed, stake.client_seed)
        conclusion = Conclusion(Outcome(end.status, end.amount, end.moves), seeds, in_play)
        rounds.append(StoredRound(round_id(wallet.id, stake.number), stake, end.at, conclusion))
    return rounds, stored.compacted_totals().rounds if stored else 0


def history_page(offer: Offer, stored: list[StoredRound], with_outlook: bool) -> list[PastRound]:
    """As many of the rounds as fit a page."""
    rounds: list[PastRound] = []
    size = 0
    for its_id, stake, ended_at, conclusion in stored:
        may_pause()
        try:
            variant = offer.recorded(stake.game, stake.settings, stake.source)
            rules = variant.rules(stake.options, stake.amount)
            fields = describe_ended(rules, conclusion, with_outlook=with_outlook)
            if not offer.has(variant):
                fields["published"] = rules.published()
        except SapperError:
            fields = describe_bare(stake, conclusion.outcome) | {"proof": conclusion.proof()}
        past = PastRound(its_id, ended_at=ended_at, **fields)
        size += len(msgspec.json.encode(past))
        if rounds and size > _PAGE_BYTES:
            break
        rounds.append(past)
    return rounds


def _number(wallet: Wallet, before: str) -> int:
    if match := re.fullmatch(f"{wallet.id}-([0-9]{{1,16}})", before):
        return int(match[1])
    raise Refused("bad_request", f"`before` must be the id of one of your rounds, not {quoted(before)}")
