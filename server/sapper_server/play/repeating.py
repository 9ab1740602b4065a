"""`repeat`: many rounds on one chain, in one request and one entry of the ledger."""

from msgspec import UNSET

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.replies import RepeatReply, RoundReply
from sapper_engine.protocol.requests import Repeat
from sapper_engine.rules.draw import words
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import Round
from sapper_engine.rules.script import script
from sapper_server.analysis.scoring import Observed, observe
from sapper_server.errors import Unavailable
from sapper_server.play.peer import Peer
from sapper_server.play.share import Steps
from sapper_server.play.solo import MOVES_AT_ONCE, Solo, Terms, play_in_steps
from sapper_server.store.books.ledger import Ending, Series, now


def check_repeat(solo: Solo, request: Repeat) -> Terms:
    terms = solo.check(request)
    if request.rounds > solo.seeds.links:
        links = f"the chain has {solo.seeds.links} links left"
        raise Refused("short_chain", f"{links}, not {request.rounds}: ask for a new `chain` first")
    solo.cashier.check_stake(terms.rules)
    return terms


def repeat(solo: Solo, terms: Terms, count: int, peer: Peer) -> Steps[RepeatReply]:
    """The wallet is left alone until the last of them has been played."""
    cashier, seeds, rules, client_seed = solo.cashier, solo.seeds, terms.rules, terms.client_seed
    stake, too_rich = rules.stake, AMOUNT_LIMIT - rules.largest_payout
    series_id, balance = cashier.next_round_id, cashier.wallet.balance
    play = script(rules, terms.moves, terms.then_bank).play if len(terms.moves) <= MOVES_AT_ONCE else None
    rounds: list[Round] = []
    observed: list[Observed] = []
    seed, stays_open, mistake = "", False, None
    try:
        while len(rounds) < count and 0 <= (spare := balance - stake) < too_rich and not peer.closing:
            if play:
                played = play(seeds.current, client_seed, spare)
            else:
                played = Round(rules, words(seeds.current, client_seed))
                yield from play_in_steps(played, terms, spare)
            if stays_open := played.is_open:
                break
            seed, balance = seeds.current, balance + played.payout - played.staked
            rounds.append(played)
            observed.append(observe(played, (seed, client_seed), 0))
            seeds.advance()
            yield
    except GameError as error:
        mistake = error
    series = _as_series(cashier.wallet.last + 1, terms, seed, rounds)
    if rounds:
        cashier.book(series)
        cashier.news.observed += observed
        cashier.wallet.seed = seeds.lasting
    last: RoundReply | None = None
    if mistake:
        last = solo.void_start(terms, mistake)
    elif stays_open:
        last = yield from solo.start_in_steps(terms)
    elif peer.closing and len(rounds) < count:
        # What was drawn is kept, so that being pushed out is no way to be rid of losses.
        raise Unavailable("the connection is closing: `history` has the rounds that were played")
    return RepeatReply(
        [each.payout for each in rounds],
        seed or None,
        series_id,
        rules.options,
        series.settings,
        cashier.wallet.balance,
        seeds.commitment,
        series.source or UNSET,
        series.sums()[0] if rules.has_costs else UNSET,
        last.round if last else UNSET,
    )


def _as_series(number: int, terms: Terms, seed: str, rounds: list[Round]) -> Series:
    rules, game = terms.rules, terms.rules.variant
    endings: dict[Ending, int] = {}
    # Rounds with equal draws are one and the same object.
    places = {
        each: endings.setdefault(Ending(each.status, each.payout, len(each.moves), each.staked), len(endings))
        for each in dict.fromkeys(rounds)
    }
    return Series(
        *(number, now(), rules.stake, game.name, rules.options, game.settings, seed, terms.client_seed),
        source=game.source,
        moves=list(terms.moves),
        endings=list(endings),
        rounds=[places[each] for each in rounds],
    )
