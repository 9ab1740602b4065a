"""The table as a state machine: time is an argument, so nothing here sleeps."""

import msgspec
import pytest

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from sapper_server.tables.rules import TableRules
from tests.engine.play import check_round
from tests.server.oracle import MINE, ONE_REVEAL, mines_of, rigged, sha256
from tests.server.wire import COIN


def seated(names="abc", entrants=None, game="pattern"):
    entrants = names if entrants is None else entrants
    seeds = rigged("|".join(map(sha256, entrants)))
    table = TableRules("t", Variant(SHIPPED[game]) if isinstance(game, str) else game, {}, 10, seeds)
    seats = [table.sit(name, name, 0) for name in names]
    enter(table, [seat for seat in seats if seat.id in entrants])
    return table, *seats


def enter(table, seats):
    for seat in reversed(seats):
        table.enter(seat, COIN, seat.id, seat.id, 0)


def show(table, now):
    return msgspec.json.decode(msgspec.json.encode(table.show())) | {"seconds_left": table.seconds_left(now)}


def outcomes(record):
    return {name: (outcome.status, outcome.payout) for name, outcome in record.outcomes.items()}


def code(move, *arguments):
    with pytest.raises(Refused) as caught:
        move(*arguments)
    return caught.value.code


def test_a_round_from_staking_to_the_mine():
    table, a, b, c = seated()
    commitment = show(table, 0)["commitment"]
    assert code(table.move, b, 0, 0) == code(table.decide, a, True, 0) == "not_your_turn"
    assert code(table.move, a, 16, 0) == "bad_cell"
    table.move(a, 0, 1)
    table.decide(b, True, 2)
    assert code(table.decide, b, False, 2) == code(table.move, a, 1, 2) == "not_your_turn"
    table.decide(a, False, 2)
    assert table.board.record.outcomes == {}
    table.decide(c, False, 3)
    assert show(table, 4).items() >= {"picker": "c", "revealed": [0], "seconds_left": 9, "last": None}.items()
    table.move(c, MINE, 5)

    [board] = table.finished
    assert outcomes(board.record) == {"a": ("lost", 0), "b": ("banked", ONE_REVEAL), "c": ("lost", 0)}
    shown = show(table, 5)
    proof = shown["last"]["proof"]
    assert proof["client_seed"] == f"{sha256('a')}|{sha256('b')}|{sha256('c')}"
    assert sha256(proof["server_seed"]) == commitment != shown["commitment"]
    assert (shown["last"]["mines"], shown["last"]["hit"]) == (
        mines_of(proof["server_seed"], proof["client_seed"]),
        MINE,
    )
    assert check_round(shown["last"]["round"]).status == "lost"


def test_a_choice_is_hidden_until_all_are_made():
    views = []
    for bank in (True, False):
        table, a, _, _ = seated()
        table.move(a, 0, 0)
        table.decide(a, bank, 0)
        views.append(show(table, 0))
    assert views[0] == views[1]


def test_the_first_turn_moves_on():
    table, *seats = seated()
    pickers = []
    for _ in range(4):
        pickers.append(show(table, 0)["picker"])
        table.move(seats["abc".index(pickers[-1])], MINE, 0)
        enter(table, seats)
    assert pickers == ["a", "b", "c", "a"]


def test_a_round_begins_at_the_deadline_even_alone():
    table, _, b = seated("ab", entrants="a")
    table.tick(9.99)
    assert table.phase == "staking"
    table.tick(10)
    assert show(table, 10)["picker"] == "a"
    assert code(table.enter, b, COIN, "", "b", 10) == "not_your_turn"
    assert seated("a")[0].phase == "staking"


def test_it_begins_when_the_one_who_had_not_entered_leaves():
    table, _, _, c = seated(entrants="ab")
    table.leave(c, "left", 1)
    assert table.phase == "picking"


def test_a_deadline_withdraws_before_the_first_reveal_and_banks_after():
    table, _, b, c, d = seated("abcd")
    table.tick(10)
    table.move(b, 0, 11)
    table.decide(c, False, 12)
    table.decide(d, False, 12)
    table.tick(21)
    table.tick(31)
    assert show(table, 31)["picker"] == "d"
    assert outcomes(table.board.record) == {
        "a": ("withdrawn", COIN),
        "b": ("banked", ONE_REVEAL),
        "c": ("banked", ONE_REVEAL),
    }


@pytest.mark.parametrize(
    ("how", "before"), [("left", "withdrawn"), ("not_resumed", "withdrawn"), ("server_fault", "voided")]
)
def test_leaving(how, before):
    table, a, b, c, d = seated("abcd")
    table.leave(a, how, 0)
    table.move(b, 0, 0)
    table.leave(c, how, 0)
    table.decide(d, True, 0)
    table.leave(d, how, 0)
    assert outcomes(table.board.record) == {
        "a": (before, COIN),
        "c": ("banked", ONE_REVEAL),
        "d": ("banked", ONE_REVEAL),
    }


def test_a_board_that_all_withdrew_from_is_never_played():
    table, a, _ = seated("ab", entrants="a", game="classic")
    commitment = table.board.commitment
    table.leave(a, "left", 1)
    assert outcomes(table.finished[0].record) == {"a": ("withdrawn", COIN)}
    assert (table.board.commitment != commitment, table.deadline) == (True, None)


def test_a_table_has_eight_seats():
    assert code(seated("abcdefgh", entrants="")[0].sit, "i", "", 0) == "table_full"
