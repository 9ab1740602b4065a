"""Games, rounds and odds as the protocol shows them."""

import inspect

from sapper_engine.protocol import shapes
from sapper_engine.protocol.released import cell_of, disclosed, own_fields, published
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.odds import Poll, odds
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant

_MAX_ABOUT = 4_000


def show_game(variant: Variant) -> shapes.GameInfo:
    """What depends on the options is given for their defaults."""
    usual = variant.usual
    return shapes.GameInfo(
        name=variant.name,
        about=inspect.cleandoc(variant.game.__doc__ or "")[:_MAX_ABOUT],
        options={
            name: shapes.OptionInfo(tuple(values), default, tuple(labels) if labels else None)
            for name, (values, default, labels) in variant.options.items()
        },
        moves=usual.names,
        stake=shapes.StakeLimits(variant.min_stake, variant.max_stake, variant.stake_step),
        settings=variant.settings,
        source=variant.source,
        tables=variant.unshareable is None,
        max_win=float(usual.max_win),
        max_staked=float(usual.max_staked) if usual.has_costs else None,
        estimate=usual.estimate._asdict() if usual.estimate else None,
        **published(usual),
    )


def show_round(
    played: Round,
    id: str,
    proof: shapes.Proof | None = None,
    *,
    reason: shapes.Reason | None = None,
    scenes: bool = False,
    whole: bool = False,
) -> shapes.Round:
    """What was dealt ahead is shown only with the proof. If `whole`, the scenes lead up from the start."""
    rules = played.rules
    if (fields := own_fields(played)) is None:
        fields = _contract_fields(played)
    if rules.has_costs:
        fields["staked"] = played.staked
    if scenes:
        fields["scene"] = played.scene(disclose=proof is not None)
        fields["lead_up"] = played.lead_up(whole) or shapes.ABSENT
    if played.is_open:
        node = played.node
        if node.costs:
            fields["costs"] = tuple(map(rules.micros, node.costs))
        return shapes.Round(
            id, rules.name, rules.options, rules.stake, "open", played.quote, node.can_bank, **fields
        )
    if proof is not None:
        fields |= disclosed(played)
    return shapes.Round(
        id,
        rules.name,
        rules.options,
        rules.stake,
        played.status._value_,
        payout=played.payout,
        settings=rules.variant.settings,
        source=rules.variant.source,
        proof=proof,
        reason=reason,
        **fields,
    )


def show_odds(rules: Rules, state: State, poll: Poll = None) -> list[shapes.Odds]:
    return [
        shapes.Odds(
            cell=cell_of(rules, move), chance=chance, quote=prize, cost=cost or None, estimated=not is_exact
        )
        for move, chance, prize, cost, is_exact in odds(rules, state, poll)
    ]


def _contract_fields(played: Round) -> Fields:
    rules = played.rules
    draws, totals = zip(*played.draws, strict=True) if played.draws else ((), ())
    fields: Fields = {
        "eligible": played.eligible,
        "moves": tuple(played.moves),
        "draws": draws,
        "totals": totals,
    }
    # Only a round that never began stands at a chance, and its game need have nothing to show there.
    if not played.node.weights:
        fields["shown"] = rules.show(played.state)
    # `games` has the names for the default options.
    if rules.names != rules.variant.usual.names:
        fields["names"] = rules.names
    return fields
