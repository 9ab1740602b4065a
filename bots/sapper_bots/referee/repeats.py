"""Refereeing all the rounds of a `repeat` in one loop."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

import msgspec

from sapper_bots.referee.checks import check_answer, check_terms, read_round
from sapper_bots.referee.foul import Foul, difference
from sapper_bots.replies import as_sent
from sapper_engine.errors import Refused
from sapper_engine.protocol import shapes
from sapper_engine.protocol.showing import show_round
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.script import script

_payout, _is_open, _outcome = attrgetter("payout"), attrgetter("is_open"), attrgetter("payout", "staked")


class _Claim(msgspec.Struct):
    payouts: list[int]
    server_seed: str | None
    series: str
    balance: int


@dataclass(frozen=True)
class Repeated:
    """The ended rounds of a `repeat`, as the seeds give them."""

    series: str
    client_seed: str
    # The commitment to the first round, and then each round's server seed.
    chain: list[str]
    played: list[Round]
    # How many had each payout together with all that was staked for it.
    outcomes: Counter[tuple[int, int]]

    @property
    def paid(self) -> int:
        return sum(payout * count for (payout, _), count in self.outcomes.items())

    @property
    def staked(self) -> int:
        return sum(staked * count for (_, staked), count in self.outcomes.items())

    def rounds(self, first: int = 0) -> Iterator[shapes.Round]:
        """Each as `history` shows it, from a place that counts from 0."""
        for place in range(first, len(self.played)):
            proof = shapes.Proof(self.chain[place + 1], self.client_seed, 0, self.chain[place])
            yield show_round(self.played[place], f"{self.series}.{place + 1}", proof)


def check_repeat(rules: Rules, request: Fields, reply: Fields) -> Repeated:
    """Play each round again from the one seed that the reply shows. Raises `Foul`."""
    try:
        return _check(rules, request, reply, msgspec.convert(reply, _Claim))
    except (msgspec.ValidationError, Refused, Foul) as error:
        evidence = error.evidence if isinstance(error, Foul) else {}
        exchanges = [{"request": request, "reply": reply}]
        raise Foul(str(error), {"round": evidence.get("round"), "exchanges": exchanges}) from None


def drawn_with(client_seed: str, records: Iterable[Fields]) -> list[Fields]:
    """A client seed is used for one request, so it picks that request's rounds out of a history."""
    proofs = ((record, record.get("proof")) for record in records)
    return [each for each, proof in proofs if type(proof) is dict and proof.get("client_seed") == client_seed]


def check_recorded(rules: Rules, request: Fields, history: Iterable[Fields]) -> Repeated:
    """The rounds of a `repeat` whose reply was lost, from the history, newest first. Raises `Foul`."""
    records = drawn_with(request["client_seed"], history)[::-1]
    if not records:
        return _replay(rules, request, "", "", 0)
    if len(records) > request["rounds"]:
        raise Foul(f"`repeat` asked for {request['rounds']} rounds, and the history has more", {})
    last = read_round(records[-1])
    assert last.proof
    repeated = _replay(rules, request, last.id.rpartition(".")[0], last.proof.server_seed, len(records))
    for due, record in zip(repeated.rounds(), records, strict=True):
        if found := difference(as_sent(due), record):
            raise Foul(f"in the history of `repeat`, {found}", {"round": record})
    return repeated


def _check(rules: Rules, request: Fields, reply: Fields, claim: _Claim) -> Repeated:
    payouts, variant = claim.payouts, rules.variant
    check_terms(rules, request, {"game": rules.name, "stake": rules.stake, "options": reply.get("options")})
    ours = {"options": rules.options, "settings": variant.settings, "source": variant.source}
    if found := difference(ours, {"source": None, **reply}):
        raise Foul(f"after `repeat`, {found}", {})
    begun = len(payouts) + ("round" in reply)
    can_go_on = 0 <= claim.balance - rules.stake < AMOUNT_LIMIT - rules.largest_payout
    if not 0 < begun <= request["rounds"] or (
        begun < request["rounds"] and can_go_on and "round" not in reply
    ):
        raise Foul(f"`repeat` asked for {request['rounds']} rounds, and the server played {begun}", {})
    if "round" in reply:
        check_answer(rules, request, reply["round"])

    repeated = _replay(rules, request, claim.series, claim.server_seed or "", len(payouts))
    played = repeated.played
    if [*map(_payout, played)] != payouts or any(map(_is_open, played)):
        raise _first_wrong(repeated, payouts)
    if reply.get("staked", repeated.staked) != repeated.staked and "round" not in reply:
        raise Foul(f"after `repeat`, {difference({'staked': repeated.staked}, reply)}", {})
    return repeated


def _replay(rules: Rules, request: Fields, series: str, last_seed: str, rounds: int) -> Repeated:
    chain = _chain_to(last_seed, rounds)
    if rounds and request.get("commitment") not in (None, chain[0]):
        raise Foul("the server seeds are not the ones that were committed to", {})
    play = script(rules, *rules.read_moves(tuple(request.get("moves", ())))).play
    client_seed = request.get("client_seed", "")
    played = [play(server_seed, client_seed) for server_seed in chain[1:]]
    return Repeated(series, client_seed, chain, played, Counter(map(_outcome, played)))


def _chain_to(seed: str, links: int) -> list[str]:
    chain = [seed]
    for _ in range(links):
        chain.append(seed := commit(seed))
    return chain[::-1]


def _first_wrong(repeated: Repeated, payouts: list[int]) -> Foul:
    place, due = next(
        (place, due)
        for place, due in enumerate(repeated.played)
        if due.is_open or due.payout != payouts[place]
    )
    if due.is_open:
        return Foul(f"round {place + 1} of `repeat` should have stayed open", {})
    told = as_sent(next(repeated.rounds(place))) | {"payout": payouts[place]}
    reason = f"`payout` should be {due.payout}, but the server has {payouts[place]}"
    return Foul(f"in round {place + 1} of `repeat`, {reason}", {"round": told})
