"""Ended rounds as the protocol shows them. The ledger keeps seeds and moves; the rules give the rest."""

import asyncio
import re
from itertools import pairwise
from typing import NamedTuple

import msgspec

from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.maths.guide import outlook
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.replay import Recorded
from sapper_engine.rules.round import Round, proof
from sapper_engine.rules.rules import Rules
from sapper_server.store import Store
from sapper_server.store.account import Account
from sapper_server.store.boards import Conclusion, Outcome
from sapper_server.store.ledger import End, Stake, round_id

_PAGE_BYTES = 256 * 1024


class Terms(NamedTuple):
    game: str
    options: Options
    stake: int
    settings: Fields
    source: str | None


def describe_bare(terms: Terms, outcome: Outcome) -> Fields:
    """A round of a game that can't be asked: one that was edited or removed since, or that has a mistake."""
    fields = {name: value for name, value in terms._asdict().items() if value is not None}
    return fields | {"status": outcome.status.value, "payout": outcome.payout, "moves": outcome.moves}


def describe_ended(rules: Rules, conclusion: Conclusion, *, with_outlook: bool = False) -> Fields:
    outcome, seeds, in_play = conclusion
    played = Round(rules, words(*seeds or ("", "")))
    played.replay(outcome.moves, outcome.status)
    fields = played.describe(disclose=seeds is not None and not in_play)
    # What was really paid, even if the rules now say otherwise: that is for a verifier to find.
    fields.update(status=outcome.status.value, payout=outcome.payout)
    if with_outlook:
        fields["outlook"] = outlook(played)
    return fields | _proof(conclusion)


def _proof(conclusion: Conclusion) -> Fields:
    _, seeds, in_play = conclusion
    return {"proof": proof(*seeds, commit(seeds[0]))} if seeds and not in_play else {}


async def history(
    store: Store,
    recorded: Recorded,
    account: Account,
    limit: int,
    before: str | None,
    with_outlook: bool = False,
) -> list[Fields]:
    """Up to `limit` ended rounds, newest first."""
    through = account.last if before is None else min(account.last, _number(account, before) - 1)
    # A round is two entries, and a refill can come only between two rounds.
    after = max(0, through - 3 * limit - 2)
    _, entries = await store.wallets.read(account.id, after, max(0, through - after))
    pairs = [
        (stake, end)
        for stake, end in pairwise(entries)
        if type(stake) is Stake and type(end) is End and end.number <= through
    ]
    rounds: list[Fields] = []
    size = 0
    for stake, end in pairs[::-1][:limit]:
        in_play = bool(stake.board) and await store.boards.in_play(stake.board)
        seeds = end.seeds if stake.board else (stake.server_seed, stake.client_seed)
        terms = Terms(stake.game, stake.options, stake.amount, stake.settings, stake.source)
        conclusion = Conclusion(Outcome(end.status, end.amount, end.moves), seeds, in_play)
        try:
            rules = recorded(stake.game, stake.settings, stake.source).rules(stake.options, stake.amount)
            fields = describe_ended(rules, conclusion, with_outlook=with_outlook)
        except SapperError:
            fields = describe_bare(terms, conclusion.outcome) | _proof(conclusion)
        fields.update(id=round_id(account.id, stake.number), ended_at=end.at)
        size += len(msgspec.json.encode(fields))
        if rounds and size > _PAGE_BYTES:
            break
        rounds.append(fields)
        if len(rounds) % 20 == 0:
            await asyncio.sleep(0)
    return rounds


def _number(account: Account, before: str) -> int:
    if match := re.fullmatch(f"{account.id}-([0-9]{{1,16}})", before):
        return int(match[1])
    raise Refused("bad_request", f"`before` must be the id of one of your rounds, not {quoted(before)}")
