from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.errors import SapperError
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.maths.policy import Simple, parse_policy
from sapper_engine.rules.view import View
from tests.engine import oracle
from tests.engine.oracle import COIN
from tests.engine.play import rules_of


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("3", "first:3"),
        ("end", "first:end"),
        (" Safest : 2.5× ", "safest:2.5x"),
        ("order=15, 10:2", "order=15,10:2"),
    ],
)
def test_a_policy_is_read_as_people_type_it(typed, name):
    assert parse_policy(typed).name == name


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("frist:3", "no picker 'frist'"),
        ("order=:3", "no picker"),
        ("first", "needs a stop"),
        ("", "needs a stop"),
        ("first:-1", "needs a stop"),
        ("first:1.5", "needs a stop"),
        ("order=16:1", "cells are 0 to 15"),
        ("first:0", "needs a move first"),
    ],
)
def test_a_bad_policy_gets_one_line_that_says_what_to_type(typed, hint):
    with pytest.raises(SapperError, match=hint):
        parse_policy(typed, rules_of("pattern"))


PIECES = [
    "first",
    "random",
    "safest",
    "order=",
    "end",
    ":",
    ":",
    "x",
    "×",
    ",",
    ".",
    "0",
    "3",
    "15",
    " ",
    "\n",
    "٣",
]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_any_text_is_a_playable_policy_or_one_line_of_refusal(text):
    rules = rules_of("classic", cells=16, mines=12)
    try:
        policy = parse_policy(text, rules)
    except SapperError as error:
        message = str(error)
    else:
        message = policy.name
        assert parse_policy(policy.name) == policy
        assert sum(distribution(rules, policy).chances.values()) == 1
    assert message.isprintable()


def test_a_multiplier_stop_banks_at_exactly_that_quote():
    view = View(rules_of("classic", settings={"rake": 0}, cells=16, mines=8), mask_of([0]), 1)
    assert parse_policy("2x").choices(view) == ()
    assert parse_policy("2.000001x").choices(view) == (1,)


def test_a_stop_waits_until_banking_is_allowed():
    assert parse_policy("0x").choices(View(rules_of("pattern"), 0, 0)) == (0,)


def brute_force(mines, picker, stops, revealed=(), size=None):
    """Every order of reveals, with no symmetry and no table."""
    sizes = oracle.pattern_choices(mines, revealed)
    size = size or len(oracle.legal_boards(mines))
    quote = oracle.pattern_quote(mines, size)
    if revealed and (not sizes or stops(len(revealed), quote)):
        return {quote: 1}
    cells = {
        "random": list(sizes),
        "first": [min(sizes)],
        "safest": [min(sizes, key=lambda cell: (-sizes[cell], cell))],
        "riskiest": [min(sizes, key=lambda cell: (sizes[cell], cell))],
        "order=9,2": [9 if 9 in sizes else 2 if 2 in sizes else min(sizes)],
    }[picker]
    payouts = Counter()
    for cell in cells:
        safe = Fraction(sizes[cell], size)
        payouts[0] += (1 - safe) / len(cells)
        for payout, chance in brute_force(mines, picker, stops, (*revealed, cell), sizes[cell]).items():
            payouts[payout] += safe * chance / len(cells)
    return payouts


STOPS = {"2": lambda steps, _: steps == 2, "4x": lambda _, quote: quote >= 4 * COIN, "end": lambda *_: False}


@pytest.mark.parametrize(
    ("mines", "picker", "stop"),
    [
        *(
            (mines, picker, stop)
            for mines, stop in ((3, "4x"), (7, "end"))
            for picker in ("first", "safest", "riskiest", "order=9,2")
        ),
        (3, "random", "2"),
        (9, "random", "4x"),
        (12, "random", "end"),
    ],
)
def test_the_exact_distribution_equals_brute_force(mines, picker, stop):
    exact = distribution(rules_of("pattern", mines=mines), parse_policy(f"{picker}:{stop}"))
    assert exact.chances == brute_force(mines, picker, STOPS[stop])
    assert 0 <= Fraction(96, 100) - exact.rtp < Fraction(1, COIN)


def test_the_return_follows_the_settings():
    assert distribution(rules_of("pattern", settings={"rtp": "0.5"}), parse_policy("end")).rtp == Fraction(
        1, 2
    )


def test_the_figures_of_a_distribution():
    exact = Distribution(10, {(0, 10): Fraction(1, 2), (10, 10): Fraction(1, 4), (30, 10): Fraction(1, 4)})
    assert (exact.rtp, exact.win_chance, exact.mean_win, exact.largest_win) == (1, 0.5, 2, 3)
    assert exact.deviation == pytest.approx(1.5**0.5)


def test_nothing_is_called_exact_that_is_not():
    with pytest.raises(SapperError, match="only an estimate"):
        distribution(rules_of("cascade"), parse_policy("end"))
    with pytest.raises(SapperError, match="no exact return"):
        distribution(rules_of("pattern"), Simple("moody", "first", stateless=False))
