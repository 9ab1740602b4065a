"""What a table shows at each turn, and what does not move the turn on."""

from tests.server.oracle import MINE, ONE_REVEAL, THREE_REVEALS
from tests.server.tables.test_rules import code, enter, outcomes, seated, show
from tests.server.wire import COIN


def turn(table, now):
    shown = show(table, now)
    return shown["phase"], shown["picker"], shown["seconds_left"]


def test_a_seat_shows_its_stake_and_its_quote_or_payout():
    table, a, b, _ = seated(entrants="ab")
    table.sit("d", "", 0)
    table.tick(10)
    assert show(table, 10)["eligible"] == list(range(16))
    table.move(a, 0, 10)
    table.decide(a, True, 10)
    playing = {"status": "open", "stake": COIN, "quote": ONE_REVEAL}
    assert show(table, 10)["eligible"] == list(range(1, 16))
    assert show(table, 10)["seats"] == [
        {"id": "a", "name": "a", **playing, "decided": True},
        {"id": "b", "name": "b", **playing, "decided": False},
        {"id": "c", "name": "c", "status": "waiting", "stake": None, "late": True},
        {"id": "d", "name": None, "status": "waiting", "stake": None, "late": True},
    ]
    table.decide(b, False, 10)
    banked = {"id": "a", "name": "a", "status": "banked", "stake": COIN, "payout": ONE_REVEAL}
    assert show(table, 10)["seats"][0] == banked


def test_each_phase_has_its_own_ten_seconds():
    table, a, b = seated("ab")
    assert turn(table, 0) == ("picking", "a", 10)
    table.move(a, 0, 3)
    assert turn(table, 3.001) == ("deciding", None, 10)
    table.decide(a, False, 4)
    table.decide(b, False, 5)
    assert (turn(table, 14.75), turn(table, 16)) == (("picking", "b", 0.25), ("picking", "b", 0))


def test_a_player_chooses_after_each_reveal_until_out():
    table, a, b, c = seated()
    table.move(a, 0, 0)
    for seat in (a, b, c):
        table.decide(seat, seat is a, 0)
    for cell, picker in ((1, b), (2, c)):
        table.move(picker, cell, 0)
        assert code(table.decide, a, True, 0) == "not_your_turn"
        table.decide(b, cell == 2, 0)
        table.decide(c, cell == 2, 0)
    assert outcomes(table.finished[0].record)["c"] == ("banked", THREE_REVEALS)
    last = show(table, 0)["last"]
    assert (last["revealed"], "hit" in last) == ([0, 1, 2], False)


def test_the_mine_is_not_among_the_cells_revealed():
    table, a, b = seated("ab")
    for cell, picker in ((0, a), (1, b)):
        table.move(picker, cell, 0)
        table.decide(a, False, 0)
        table.decide(b, False, 0)
    table.move(a, MINE, 0)
    assert show(table, 0)["last"].items() >= {"revealed": [0, 1], "hit": MINE}.items()


def test_leaving_takes_no_turn_and_no_choice_from_the_others():
    table, a, _, _, d = seated("abcd")
    table.leave(d, "left", 1)
    assert turn(table, 1) == ("picking", "a", 9)
    table.move(a, 0, 2)
    table.leave(a, "left", 3)
    assert turn(table, 3) == ("deciding", None, 9)


def test_a_board_that_nobody_has_entered_keeps_its_commitment():
    table, a, _ = seated("ab", entrants="")
    commitment = table.board.commitment
    table.leave(a, "left", 0)
    assert (table.board.commitment, table.finished) == (commitment, [])


def test_who_sits_a_round_out_is_waiting_again():
    table, a, _ = seated("ab")
    table.move(a, MINE, 0)
    enter(table, [a])
    table.tick(10)
    assert [seat["status"] for seat in show(table, 10)["seats"]] == ["open", "waiting"]


def test_winding_up_banks_whatever_was_chosen_and_keeps_no_choice():
    table, a, b = seated("ab")
    table.move(a, 0, 0)
    table.decide(a, False, 0)
    table.call_off("server_fault", 0)
    assert outcomes(table.finished[0].record) == dict.fromkeys("ab", ("banked", ONE_REVEAL))
    enter(table, [a, b])
    assert [seat["decided"] for seat in show(table, 0)["seats"]] == [False, False]


def test_an_abandoned_board_is_neither_played_on_nor_shown():
    table, a, b = seated("ab")
    table.move(a, MINE, 0)
    enter(table, [a, b])
    commitment = table.board.commitment
    table.abandon(0)
    shown = show(table, 0)
    assert (shown["phase"], shown["last"], len(table.finished)) == ("staking", None, 1)
    assert [seat["status"] for seat in shown["seats"]] == ["waiting"] * 2
    assert shown["commitment"] != commitment
