"""Each rule, on scripted words. Every script is played by both the plain rules and the compiled loop."""

import json

import pytest

from sapper_engine.games.cascade import kernel
from sapper_engine.games.cascade.figures import figures
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.spin import Stage, Win, spin
from sapper_engine.rules.money import CENT, COIN, MAX_STAKE
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.cascade.scripts import DIG, Script, board, drawn, falling
from tests.engine.play import record_of

GAME = Variant(Cascade, {"paytable": "dig-2"})
MACHINE = kernel.machine(DIG)

NOTHING = board("FSPHL FSPHL FSPHL")
BAGS = board("FSPHB FSPHB FSPHB")
DIAMONDS = board("DDDDD DDDDD DDDDD")
# Three emeralds on the top line, which pay 45.
EMERALDS = board("EEEHL FSPHL FSPHL")
MORE_EMERALDS, NO_MORE = falling("E", "E", "E"), falling("F", "S", "P")


def play(words, counts=None):
    source, script = iter(words), Script(words)
    stages = spin(DIG, source)
    assert list(source) == []
    assert kernel.trace(MACHINE, script, counts or kernel.counts_of(DIG)) == stages
    assert script.used == len(words)
    return stages


def emerald_chain(length):
    return EMERALDS + MORE_EMERALDS * (length - 1) + NO_MORE


def test_a_board_is_drawn_reel_by_reel_from_the_top():
    (stage,) = play(falling("FSP", "HLE", "RDB", "FWS", "PHL"))
    assert drawn(stage.board) == "FHRFP SLDWH PEBSL"
    assert (stage.wins, stage.removed, stage.payout) == ([], [], 0)


def test_a_word_that_would_bias_the_draw_is_discarded():
    assert play([0, *NOTHING[:7], 0, 0, *NOTHING[7:]]) == play(NOTHING)


def test_symbols_meet_at_their_running_weights():
    # The first reel weighs 998, of which flags have the first 245. Two words on, none is discarded.
    edge = 245 * 2**32 // 998
    assert [play([word, *NOTHING[1:]])[0].board[0] for word in (edge, edge + 2)] == [0, 1]


@pytest.mark.parametrize(("top", "length", "pay"), [("RRRHR", 3, 65), ("RRRRL", 4, 250), ("RRRRR", 5, 650)])
def test_a_line_pays_its_run_from_the_left(top, length, pay):
    first, _ = play(board(f"{top} FSPHL FSPHL") + falling(*"FSPHL"[:length]))
    assert first.wins == [Win(line=1, symbol=6, length=length, pay=pay)]
    assert first.removed == list(range(length))


@pytest.mark.parametrize("top", ["RRPRR", "FRRRR", "BBWHL"])
def test_what_does_not_pay(top):
    assert len(play(board(f"{top} HSPHL HSPHL"))) == 1


def test_overlapping_lines_all_pay_and_their_cells_go_once():
    first, second = play(board("EEEHL FSEHL FSPHL") + falling("R", "D", "RD"))
    assert first.wins == [Win(1, 5, 3, 45), Win(5, 5, 3, 45)]
    assert (first.payout, first.removed) == (90, [0, 1, 2, 7])
    assert drawn(second.board) == "RDRHL FSDHL FSPHL"


def test_what_is_left_falls_in_order():
    _, second = play(board("FSPHL RDLHL EEEHL") + falling("P", "H", "D"))
    assert drawn(second.board) == "PHDHL FSPHL RDLHL"


def test_a_wild_serves_two_symbols_and_is_used_up():
    first, second = play(board("ESPHL FWEHL RSRHL") + falling("PH", "L", "DD"))
    assert [(win.line, win.symbol) for win in first.wins] == [(9, 5), (14, 6)]
    assert drawn(second.board) == "PLDHL HSDHL FSPHL"


def test_a_wild_outside_every_win_stays():
    _, second = play(board("EEEHL FSPHL FSPHW") + NO_MORE)
    assert drawn(second.board) == "FSPHL FSPHL FSPHW"


def test_the_ladder_climbs_and_stays_at_its_top():
    assert [stage.payout for stage in play(emerald_chain(6))] == [45, 90, 135, 180, 180, 180, 0]


def test_each_sequence_starts_its_ladder_afresh():
    base = board("EEEHB FSPHB FSPHB") + MORE_EMERALDS + NO_MORE
    stages = play(base + emerald_chain(5) + emerald_chain(2) + NOTHING * 6)
    paid = [(stage.sequence, stage.payout // 45) for stage in stages if stage.wins]
    assert paid == [(0, 1), (0, 2), (1, 2), (1, 3), (1, 4), (1, 6), (1, 6), (2, 2), (2, 3)]
    assert [stage.awarded for stage in stages] == [8] + [0] * 17


def test_two_bags_and_a_wild_award_nothing():
    assert len(play(board("FSPHB FSPHB FSPHW"))) == 1


def test_a_bag_that_arrives_in_a_refill_counts():
    stages = play(board("EEEHB FSPHB FSPHL") + falling("F", "B", "P") + NOTHING * 8)
    assert [stage.awarded for stage in stages[:2]] == [0, 8]
    assert [stage.sequence for stage in stages] == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]


def test_bags_on_a_line_pay_nothing_and_more_of_them_award_no_more():
    stages = play(board("BBBBB FSPHL FSPHB") + NOTHING * 8)
    assert (stages[0].wins, len(stages)) == ([], 9)


def test_free_sequences_never_award_more():
    assert [stage.awarded for stage in play(BAGS * 9)] == [8, 0, 0, 0, 0, 0, 0, 0, 0]


def test_the_ceiling_cuts_a_stage_and_ends_the_round():
    counts = kernel.counts_of(DIG)
    # A board of diamonds pays 1,000 stakes: 20,000 line stakes.
    assert [stage.payout for stage in play(DIAMONDS * 3, counts)] == [20_000, 40_000, 40_000]
    assert [stage.payout for stage in play(BAGS + DIAMONDS * 2, counts)] == [0, 40_000, 60_000]
    assert [limit["reached"] for limit in figures(counts)["limits"].values()] == [2, 0]
    assert Round(GAME.rules({}, MAX_STAKE), iter(DIAMONDS * 3)).payout == 5_000 * MAX_STAKE


def test_a_sequence_ends_after_64_stages_and_the_round_goes_on():
    counts = kernel.counts_of(DIG)
    assert len(play(emerald_chain(63), counts)) == 64
    assert figures(counts)["limits"]["stages"]["reached"] == 0
    stages = play(BAGS + EMERALDS + MORE_EMERALDS * 63 + NOTHING * 7, counts)
    assert [stage.payout for stage in stages if stage.sequence == 1] == [90, 135, 180] + [270] * 61
    assert stages[-1].sequence == 8
    assert figures(counts)["limits"]["stages"]["reached"] == 1


def test_a_round_ends_at_its_start_and_shows_micros():
    played = Round(GAME.rules({}, 3 * CENT), iter(emerald_chain(2)))
    shown = record_of(played, "")
    assert (played.is_open, shown["status"], shown["payout"]) == (False, "banked", 202_500)
    assert shown["stages"][1] == {
        "sequence": 0,
        "board": [5, 5, 5, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3, 4],
        "wins": [{"line": 1, "symbol": 5, "length": 3, "pay": 67_500}],
        "removed": [0, 1, 2],
        "multiplier": 2,
        "payout": 135_000,
        "awarded": 0,
    }
    assert Round(GAME.rules({}, COIN), iter(NOTHING)).status == "lost"


def test_there_is_no_move():
    rules = GAME.rules({}, COIN)
    assert (rules.names, rules.starts_with_choice()) == ((), False)


def test_no_transcript_comes_near_the_frame_limit():
    # Beyond what any paytable allows: every field at its widest, in every stage of nine sequences.
    widest = Stage(8, (15,) * 15, [Win(19, 15, 5, 5_000)] * 20, [14] * 15, 100, 100_000, 8)
    played = Round(GAME.rules({}, MAX_STAKE), iter(DIAMONDS * 3))
    played.dealt = [widest] * 9 * 64
    assert len(json.dumps(record_of(played, ""), separators=(",", ":"))) < 0.75 * 2**20
