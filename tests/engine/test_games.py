"""What must hold for every game."""

import json
import random
from contextlib import suppress
from decimal import Decimal

import msgpack
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper import Option, Paid
from sapper_engine.errors import Refused, SapperError
from sapper_engine.games.catalogue import SHIPPED, find, recorded
from sapper_engine.protocol import replay, shapes
from sapper_engine.protocol.comparing import difference
from sapper_engine.protocol.following import follow, moves_in
from sapper_engine.protocol.released import move_of
from sapper_engine.protocol.showing import show_game, show_odds, show_round
from sapper_engine.rules.draw import drawer, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.odds import chances
from sapper_engine.rules.round import Round, Status, take_up
from sapper_engine.rules.sample import check_deal
from sapper_engine.rules.variant import Variant
from sapper_engine.rules.view import View
from tests.engine.play import DEFAULT_GAMES, as_json, game_of, record_of, rules_of, shown
from tests.games.loading import KINDS, variant

SECRETS = {"mines", "hit", "stages", "payout", "proof"}
VARIANTS = DEFAULT_GAMES | {name: variant(name) for name in KINDS}


def random_rules(game, dice):
    while True:
        options = {
            name: dice.choice(option.values[: dice.choice([4, 99])]) for name, option in game.options.items()
        }
        stake = dice.choice([game.min_stake, game.max_stake, dice.randrange(1, 500) * game.stake_step])
        with suppress(Refused):
            return game.rules(options, stake)


def check_open(played, seed):
    rules, state, fields = played.rules, played.state, shown(played, scenes=True)
    view = View(rules, state, len(played.moves))
    assert not SECRETS & set(fields)
    assert list(played.eligible) == sorted(set(view.eligible))
    assert (view.quote, view.can_bank) == (fields["quote"], fields["can_bank"])
    assert list(view.revealed) == sorted(fields.get("revealed", ()))
    twin = View(rules, rules.canonical(state), view.steps)
    assert (twin.quote, len(twin.eligible)) == (view.quote, len(view.eligible))
    for move, row in zip(played.eligible, show_odds(rules, state), strict=True):
        assert 0 <= row.chance == float(view.chance(move)) <= 1
        assert (row.quote or 0) == view.quote_after(move) <= rules.largest_payout
        assert (row.cost or 0) == view.cost(move) == played.cost(move)
    for move in (-1, len(rules.names), *view.revealed[:1]):
        with pytest.raises(Refused, match="eligible are"):
            played.play(move)
    if not view.can_bank:
        with pytest.raises(Refused):
            played.bank()
    assert shown(played, scenes=True) == fields
    read = msgspec.convert(fields, shapes.Round)
    assert (follow(rules, read), moves_in(rules, read)) == (state, played.moves)
    assert difference(show_round(take_up(rules, seed, "abc", played.moves), "r", scenes=True), read) is None


@pytest.mark.parametrize("name", VARIANTS)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_random_play(name, seed):
    dice = random.Random(seed)
    rules = random_rules(VARIANTS[name], dice)
    played, staked = Round(rules, words(str(seed), "abc")), rules.stake
    while played.is_open:
        check_open(played, str(seed))
        before, luck = played.state, dice.random()
        if luck < 0.05:
            played.cut_short(Status.FORFEITED)
        elif luck < 0.1:
            played.bank_or(Status.VOIDED)
        elif luck < 0.2 and rules.can_bank(before):
            played.bank()
        else:
            staked += played.cost(move := dice.choice(played.eligible))
            played.play(move)
            total, successes = chances(rules, before, move)
            if played.status is Status.LOST:
                assert sum(weight for weight, _ in successes) < total
            else:
                assert rules.canonical(played.state) in [rules.canonical(state) for _, state in successes]
    owed = {"banked": rules.quote(played.state), "lost": 0, "forfeited": 0, "voided": staked}
    assert type(played.payout) is int
    assert played.payout == owed[played.status] <= rules.largest_payout
    assert played.staked == staked <= rules.stake * rules.max_staked
    record = record_of(played, str(seed))
    for sent in (record, msgpack.unpackb(msgpack.packb(record))):
        assert record_of(replay.check_round(sent, lambda *_: rules.variant), str(seed)) == record


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_game_plays_the_same_as_a_users_own(name):
    """Only its fields on the wire are its privilege."""
    own = Variant(type("Own", (SHIPPED[name],), {"_source": "0" * 64}))
    for seed in map(str, range(20)):
        ours, theirs = (Round(rules, words(seed, "abc")) for rules in (rules_of(name), own.rules({}, COIN)))
        for played in (ours, theirs):
            while played.is_open and len(played.moves) < 2:
                assert follow(played.rules, show_round(played, "r")) == played.state
                played.play(played.eligible[0])
            if played.is_open:
                played.bank_or(Status.FORFEITED)
        record = record_of(theirs, seed)
        assert (record["payout"], record["moves"], theirs.scene()) == (ours.payout, ours.moves, ours.scene())
        assert not {"revealed", "mines", "step", "stages"} & set(record)
        assert replay.check_round(record, lambda *_: own).payout == ours.payout


@pytest.mark.parametrize(("name", "options"), [("pattern", {"mines": 6}), ("classic", {"cells": 9})])
def test_the_boards_that_are_dealt_fit_the_nodes(name, options):
    assert check_deal(rules_of(name, **options)) is None


@given(seed=st.integers(0, 2**32))
def test_cascades_nodes_pay_what_its_loop_does_on_the_same_words(seed):
    rules, fast, slow = rules_of("cascade"), words(str(seed), ""), words(str(seed), "")
    assert rules.quote(rules.settle(rules.start, drawer(slow), [])) == Round(rules, fast).payout
    assert next(slow) == next(fast)


@pytest.mark.parametrize("name", [name for name in SHIPPED if name not in ("hilo", "blackjack")])
def test_an_open_round_looks_the_same_on_every_seed(name):
    rules = rules_of(name)
    rounds = [Round(rules, words(str(seed), "")) for seed in range(30)]
    looks = {json.dumps(shown(played, scenes=True)) for played in rounds if played.is_open}
    assert len(looks) == bool(rules.eligible(rules.start))


@pytest.mark.parametrize("name", SHIPPED)
def test_the_published_settings_rebuild_the_game(name):
    entry = as_json(show_game(DEFAULT_GAMES[name]))
    assert as_json(show_game(recorded(name, entry["settings"]))) == entry
    assert entry["stake"]["max"] == 10_000 * COIN


@pytest.mark.parametrize(
    ("name", "options", "stake", "code", "hint"),
    [
        ("pattern", {"mines": 13}, COIN, "bad_option", "1 to 12"),
        ("pattern", {"mines": 0}, COIN, "bad_option", "1 to 12"),
        ("pattern", {"mines": True}, COIN, "bad_option", "True"),
        ("pattern", {"mines": 3.0}, COIN, "bad_option", "3.0"),
        ("pattern", {"cells": 16}, COIN, "bad_option", "options are mines"),
        ("classic", {"cells": 64, "mines": 64}, COIN, "bad_option", "1 to 63 in classic"),
        ("classic", {"cells": 10}, COIN, "bad_option", "9, 16, 25, 36, 49, 64"),
        ("classic", {"cells": 9, "mines": 9}, COIN, "bad_option", "1 to 8"),
        ("ladder", {"mines": 3}, COIN, "bad_option", "it has none"),
        ("pattern", {}, 1_500_000, "bad_stake", "steps of 1"),
        ("classic", {}, 15_000, "bad_stake", "steps of 0.01"),
        ("classic", {}, 0, "bad_stake", "0.01 to 10000"),
        ("ladder", {}, -COIN, "bad_stake", "not -1"),
        ("ladder", {}, 10_000 * COIN + 10_000, "bad_stake", "0.01 to 10000"),
        ("Pattern", {}, COIN, "unknown_game", "choose from pattern"),
    ],
)
def test_bad_choices_are_refused_with_what_would_do(name, options, stake, code, hint):
    with pytest.raises(Refused, match=hint) as refusal:
        find(DEFAULT_GAMES, name).rules(options, stake)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "settings", "limits", "reason"),
    [
        ("pattern", {"rtp": "1.01"}, {}, "more than 100%"),
        ("pattern", {"rtp": "0"}, {}, "never pay"),
        ("pattern", {"rtp": Decimal("NaN")}, {}, "decimal"),
        ("pattern", {"rtp": "1e-999999"}, {}, "9 places"),
        ("pattern", {"cap": 15}, {}, "cap"),
        ("pattern", {"rpt": "0.9"}, {}, "rpt"),
        ("classic", {"rake": "-0.01"}, {}, "more than 100%"),
        ("classic", {"rake": 1}, {}, "never pay"),
        ("classic", {"rake": "1.5"}, {}, "more than the stake"),
        ("classic", {"rake_per": "move"}, {}, 'rake_per must be "reveal" or "round"'),
        ("classic", {"cap": 1_000_000}, {}, r"2\^53"),
        ("classic", {"cap": 100.5}, {}, "whole number"),
        ("classic", {"rkae": "0.01"}, {}, "rkae"),
        ("ladder", {"rtp": 1}, {}, "over 100%"),
        ("ladder", {"rtp": 0}, {}, "above 0"),
        ("ladder", {"rtp": "1e-999999"}, {}, "9 places"),
        ("ladder", {"rpt": "0.9"}, {}, "rpt"),
        ("ladder", {}, {"min_stake": 0}, "min_stake"),
        ("ladder", {}, {"min_stake": 2 * COIN, "max_stake": COIN}, "in that order"),
        ("ladder", {}, {"max_stake": 10_001 * COIN}, "at most 10000"),
        ("pattern", {}, {"min_stake": 1_500_000}, "multiples of 1"),
        ("pattern", {}, {"max_stake": 1_500_000}, "multiples of 1"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(name, settings, limits, reason):
    with pytest.raises(SapperError, match=reason):
        Variant(SHIPPED[name], settings, **limits)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("classic", {"rake_per": "ROUND"}, {"rake_per": "round"}),
        ("classic", {"rake_per": " Reveal", "cap": 100_000.0}, {}),
        ("cascade", {"paytable": "DIG-2"}, {}),
        ("cascade", {"sha256": DEFAULT_GAMES["cascade"].settings["sha256"].upper()}, {}),
    ],
)
def test_a_settings_words_are_read_in_any_case(name, typed, meant):
    assert Variant(SHIPPED[name], typed).settings == DEFAULT_GAMES[name].settings | meant


def test_a_lower_stake_limit_makes_room_for_a_larger_win():
    game = type("Rich", (SHIPPED["ladder"],), {"max_win": 900_720})
    assert Variant(game, max_stake=COIN).rules({}, COIN).largest_payout == 900_720 * COIN
    with pytest.raises(SapperError, match=r"2\^53"):
        Variant(game)


def test_no_options_let_a_win_pass_what_an_amount_can_hold():
    options = {"top": Option((2, 1_000_000), default=2)}
    game = game_of(lambda *_: Paid(1), options=options, max_win=property(lambda game: game.top))
    assert game.rules({"top": 1_000_000}, 9_000 * COIN).largest_payout == 9 * 10**15
    with pytest.raises(Refused, match="stake less"):
        game.rules({"top": 1_000_000}, 9_010 * COIN)


@pytest.mark.parametrize(("status", "payout"), [("forfeited", 0), ("voided", COIN), ("withdrawn", COIN)])
def test_what_a_round_cut_short_pays(status, payout):
    played = Round(rules_of("pattern"), words("a", ""))
    played.cut_short(Status(status))
    assert (played.is_open, played.payout) == (False, payout)


@pytest.mark.parametrize(
    ("name", "status"), [("pattern", "voided"), ("ladder", "voided"), ("classic", "banked")]
)
def test_a_shutdown_banks_where_it_may_and_else_voids(name, status):
    played = Round(rules_of(name), words("a", ""))
    played.bank_or(Status.VOIDED)
    assert (played.status, played.payout) == (status, COIN)


def test_a_reveal_names_a_cell_only_where_there_are_cells():
    assert (move_of(rules_of("pattern"), 5), move_of(rules_of("ladder"), None)) == (5, 0)
    for name, cell in (("pattern", None), ("ladder", 0)):
        with pytest.raises(Refused, match="`cell`"):
            move_of(rules_of(name), cell)


@pytest.mark.parametrize(
    ("name", "options", "cap", "tables"),
    [
        ("pattern", {"mines": 3}, 1_000, True),
        ("classic", {"cells": 25, "mines": 3}, 100_000, True),
        ("ladder", {}, 10, False),
        ("cascade", {}, 5_000, True),
        ("hilo", {}, 1_000, True),
        ("blackjack", {}, 8, False),
    ],
)
def test_the_defaults(name, options, cap, tables):
    game, rules = DEFAULT_GAMES[name], rules_of(name)
    assert (rules.options, game.settings.get("cap", rules.max_win), show_game(game).tables) == (
        options,
        cap,
        tables,
    )
    assert type(rules.largest_payout) is int
