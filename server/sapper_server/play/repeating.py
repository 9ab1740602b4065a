"""`repeat`: many rounds on one chain, in one request and one entry of the ledger."""

from collections.abc import Sequence

from msgspec import UNSET

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.replies import RepeatReply, RoundReply
from sapper_engine.protocol.requests import Repeat
from sapper_engine.rules.draw import words
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.script import script
from sapper_server.analysis.scoring import Observed, observe
from sapper_server.errors import Unavailable
from sapper_server.play.peer import Peer
from sapper_server.play.share import Steps
from sapper_server.play.solo import MOVES_AT_ONCE, Solo, Terms, play_in_steps
from sapper_server.store.books.ledger import Ending, Series, now

# A round that has come before takes microseconds, and asks its game nothing.
_KNOWN_AT_ONCE = 32


def check_repeat(solo: Solo, request: Repeat) -> Terms:
    terms = solo.check(request)
    if request.rounds > solo.seeds.links:
        links = f"the chain has {solo.seeds.links} links left"
        raise Refused("short_chain", f"{links}, not {request.rounds}: ask for a new `chain` first")
    solo.cashier.check_stake(terms.rules)
    return terms


def repeat(solo: Solo, terms: Terms, count: int, peer: Peer) -> Steps[RepeatReply]:
    """The wallet is left alone until the last of them has been played."""
    cashier, rules, game = solo.cashier, terms.rules, terms.rules.variant
    series_id, seeds, run = cashier.next_round_id, solo.seeds.upcoming(count), _Run(terms)
    last: RoundReply | None = None
    try:
        stays_open, mistake = (yield from run.play(seeds, cashier.wallet.balance, peer)), None
    except GameError as error:
        stays_open, mistake = False, error
    ended = len(run.rounds)
    series = run.as_series(cashier.wallet.last + 1, seeds[ended - 1] if ended else "")
    if ended:
        solo.seeds.advance(ended)
        cashier.book(series, solo.seeds.lasting)
        cashier.observed += run.observed(seeds)
    if mistake:
        last = solo.void_start(terms, mistake)
    elif stays_open:
        last = yield from solo.start_in_steps(terms)
    elif peer.closing and ended < count:
        # What was drawn is kept, so that being pushed out is no way to be rid of losses.
        raise Unavailable("the connection is closing: `history` has the rounds that were played")
    return RepeatReply(
        payouts=[each.payout for each in run.rounds],
        server_seed=series.server_seed or None,
        series=series_id,
        options=rules.options,
        settings=game.settings,
        balance=cashier.wallet.balance,
        commitment=solo.seeds.commitment,
        source=game.source or UNSET,
        staked=series.sums()[0] if rules.has_costs else UNSET,
        round=last.round if last else UNSET,
    )


class _Run:
    """The rounds that have ended so far. Those with equal draws are one and the same object."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.rounds: list[Round] = []

    def play(self, seeds: list[str], balance: int, peer: Peer) -> Steps[bool]:
        """Says whether it has stopped at a round that stays open."""
        terms, rounds = self._terms, self.rounds
        rules, client_seed = terms.rules, terms.client_seed
        stake, too_rich = rules.stake, AMOUNT_LIMIT - rules.largest_payout
        known = script(rules, terms.moves, terms.then_bank) if len(terms.moves) <= MOVES_AT_ONCE else None
        for seed in seeds:
            if not 0 <= (spare := balance - stake) < too_rich or peer.closing:
                break
            if known is None:
                played = Round(rules, words(seed, client_seed))
                yield from play_in_steps(played, terms, spare)
                recalled = None
            else:
                recalled = known.recall(seed, client_seed, spare)
                played = recalled or known.learn(seed, client_seed, spare)
            if played.is_open:
                return True
            balance += played.payout - played.staked
            rounds.append(played)
            if recalled is None or len(rounds) % _KNOWN_AT_ONCE == 0:
                yield
        return False

    def observed(self, seeds: list[str]) -> Sequence[Observed]:
        rounds, client_seed = self.rounds, self._terms.client_seed
        # The rounds of most games stand for themselves.
        if observe(rounds[0], (seeds[0], client_seed), 0) is rounds[0]:
            return rounds
        return [observe(each, (seed, client_seed), 0) for each, seed in zip(rounds, seeds, strict=False)]

    def as_series(self, number: int, last_seed: str) -> Series:
        rules, moves, _, client_seed = self._terms
        game, places = rules.variant, dict[tuple[Status, int, int, int], int]()
        endings = [(each.status, each.payout, len(each.moves), each.staked) for each in self.rounds]
        rounds = [places.setdefault(ending, len(places)) for ending in endings]
        return Series(
            *(number, now(), rules.stake, game.name, rules.options, game.settings, last_seed, client_seed),
            source=game.source,
            moves=list(moves),
            endings=[Ending(*ending) for ending in places],
            rounds=rounds,
        )
