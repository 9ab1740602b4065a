import copy
import re
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.policy import parse_policy
from sapper_engine.protocol.replay import Mismatch, NotYet
from sapper_engine.protocol.shapes import Round as Shown
from sapper_engine.rules.draw import commit, table_seed, words
from sapper_engine.rules.round import Round, Status
from tests.engine.oracle import VECTORS
from tests.engine.play import check_round, find_record, play, record_of, rules_of, shown

TWO = parse_policy("2")
RECORDS = {
    (name, end): find_record(rules_of(name), TWO, end) for name in SHIPPED for end in ("banked", "lost")
}


def mismatch_of(record):
    with pytest.raises(Mismatch) as caught:
        check_round(record)
    assert str(caught.value).isprintable()
    return caught.value


def with_proof(record, **changes):
    return record | {"proof": record["proof"] | changes}


def test_a_record_written_by_hand_from_the_protocol():
    vector = VECTORS["words"][0]
    proof = {key: vector[key] for key in ("server_seed", "client_seed", "commitment")}
    record = {"game": "pattern", "options": {"mines": 1}, "stake": 1_000_000, "status": "banked"}
    record |= {"revealed": [3], "support": 15, "mines": [14], "payout": 1_024_000, "proof": proof}
    assert check_round(record).payout == 1_024_000


@pytest.mark.parametrize("record", RECORDS.values(), ids=map("-".join, RECORDS))
def test_the_first_thing_that_differs_is_named(record):
    assert check_round(record).status == record["status"]
    overpaid = record | {"payout": record["payout"] + 1}
    assert mismatch_of(overpaid).part == "payout"
    assert mismatch_of(record | {"payout": record["payout"] - 1}).part == "payout"
    assert mismatch_of(with_proof(overpaid, server_seed="0" * 64)).part == "commitment"
    swapped = {"banked": "lost", "lost": "banked"}[record["status"]]
    assert mismatch_of(overpaid | {"status": swapped}).part in ("moves", "payout")
    assert mismatch_of(with_proof(record, nonce=1)).part == "proof"


def test_false_moves_on_a_board():
    won, lost = RECORDS["pattern", "banked"], RECORDS["pattern", "lost"]
    safe = max(set(range(16)) - set(lost["mines"]))
    for record, cause in [
        (won | {"revealed": [0, won["mines"][0]]}, "loses on these seeds"),
        (won | {"revealed": [0, 0]}, "already revealed"),
        (won | {"revealed": [99]}, "off the board"),
        (won | {"revealed": []}, "before banking was allowed"),
        (won | {"support": 1}, "support"),
        (won | {"hit": won["mines"][0]}, "has no `hit`"),
        (won | {"status": "withdrawn", "payout": won["stake"]}, "only before it has shown a draw"),
        (lost | {"hit": safe}, f"cell {safe}) succeeds"),
        (lost | {"hit": None}, "names no `hit`"),
    ]:
        mismatch = mismatch_of(record)
        assert (mismatch.part, cause in mismatch.detail) == ("moves", True), mismatch


def test_false_steps_and_rain():
    vector = VECTORS["ladder"][2]  # 10× at the fourth step
    played = play(
        rules_of("ladder", vector["stake"]), parse_policy("end"), words(vector["server_seed"], "abc")
    )
    record = record_of(played, vector["server_seed"])
    assert "had ended before step 5" in str(mismatch_of(record | {"step": 30}))
    assert "no ladder has" in str(mismatch_of(record | {"step": 2**31 - 1}))
    assert "ends as banked" in str(mismatch_of(record | {"status": "forfeited", "payout": 0}))
    assert str(mismatch_of(record | {"rain": 0})) == "draw: `rain` should be 900, not 0"


def test_a_false_symbol_is_located_in_the_transcript():
    record = copy.deepcopy(RECORDS["cascade", "banked"])
    record["stages"][1]["board"][4] += 1
    assert "stages[1].board" in str(mismatch_of(record))


@pytest.mark.parametrize("name", ["pattern", "classic", "ladder"])
@pytest.mark.parametrize("status", [Status.VOIDED, Status.WITHDRAWN, Status.FORFEITED])
def test_a_round_cut_short_without_moves(name, status):
    played = Round(rules_of(name), words("seed", "abc"))
    played.cut_short(status)
    record = record_of(played, "seed")
    assert check_round(record).status is status
    assert mismatch_of(record | {"payout": record["stake"] - record["payout"]}).part == "payout"


def test_a_table_round_is_checked_once_it_has_its_proof():
    client_seed = table_seed(list("abcdefgh"))
    played = play(rules_of("classic"), TWO, words("seed", client_seed))
    assert check_round(record_of(played, "seed", client_seed)).moves == played.moves
    with pytest.raises(NotYet, match="last player"):
        check_round(shown(played))
    with pytest.raises(NotYet, match="still open"):
        check_round(shown(Round(rules_of("ladder"), words("", ""))))
    assert mismatch_of(shown(played) | {"mines": [1]}).part == "proof"


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("status", [Status.VOIDED, Status.WITHDRAWN])
def test_an_entry_whose_table_never_began_needs_no_proof(name, status):
    played = Round(rules_of(name), None)
    played.cut_short(status)
    if name in ("ladder", "blackjack"):
        assert mismatch_of(shown(played)).part == "proof"
    else:
        assert check_round(shown(played)).was_cut_short
        assert mismatch_of(shown(played) | {"payout": 0}).part == "payout"


def test_a_seat_that_has_left_any_game_waits_for_its_proof_and_all_else_is_checked():
    record = find_record(rules_of("hilo"), TWO, "banked") | {"proof": None}
    with pytest.raises(NotYet):
        check_round(record)
    for change, part in [
        ({"payout": record["payout"] + 1}, "payout"),
        ({"draws": record["draws"][:-1]}, "draw"),
        ({"draws": [*record["draws"], 0]}, "draw"),
        ({"totals": [52, 52, 13]}, "draw"),
        ({"status": "withdrawn", "payout": record["stake"]}, "proof"),
        ({"status": "lost", "payout": 0}, "proof"),
    ]:
        assert mismatch_of(record | change).part == part


@pytest.mark.parametrize("record", RECORDS.values(), ids=map("-".join, RECORDS))
def test_a_record_can_claim_nothing_that_its_seeds_do_not_give(record):
    claims = {"totals": [7], "draws": [7, 7], "mines": [63], "quote": 7, "eligible": [7], "staked": 7}
    claims |= {"shown": {"x": 7}, "support": 7_000, "rain": 7, "costs": [7], "can_bank": True, "names": ["x"]}
    for name, value in claims.items():
        assert mismatch_of(record | {name: value}).part in ("draw", "moves", "payout")


@pytest.mark.parametrize("name", ["dice", "cascade"])
@pytest.mark.parametrize("status", ["forfeited", "voided", "withdrawn"])
def test_a_win_that_the_seeds_have_settled_cannot_be_cut_short(name, status):
    record = RECORDS[name, "banked"]
    cut = record | {"status": status, "payout": record["stake"] * (status != "forfeited")}
    assert "ends as banked" in str(mismatch_of(cut))
    assert mismatch_of(record | {"proof": None, "stages": None}).part == "proof"


def test_a_bad_first_card_cannot_be_withdrawn():
    played = Round(rules_of("hilo"), words("seed", "abc"))
    played.cut_short(Status.WITHDRAWN)
    assert "only before it has shown a draw" in str(mismatch_of(record_of(played, "seed")))


def test_a_round_cut_short_says_what_banking_would_have_paid():
    won = RECORDS["towers", "banked"]
    assert check_round(won).forgone is None
    assert check_round(won | {"status": "forfeited", "payout": 0}).forgone == 2_205_000
    unplayed = Round(rules_of("towers"), words("seed", "abc"))
    unplayed.cut_short(Status.FORFEITED)
    assert check_round(record_of(unplayed, "seed")).forgone is None


@pytest.mark.parametrize("record", RECORDS.values(), ids=map("-".join, RECORDS))
def test_a_record_is_read_as_tools_write_it_back(record):
    played, typed = check_round(record), msgspec.convert(record, Shown)
    bare = {name: record[name] for name in ("game", "options", "stake", "status", "payout", "proof")}
    for same in (
        typed,
        typed.to_dict() | {"can_bank": False},
        msgspec.json.decode(re.sub(rb"(?<=[:,\[])(\d+)(?=[,}\]])", rb"\1.0", msgspec.json.encode(record))),
        bare | {"moves": played.moves},
    ):
        assert check_round(same).path == played.path


def test_a_round_verifies_under_the_settings_that_it_records():
    record = find_record(rules_of("classic", settings={"rake": "0.01", "rake_per": "round"}), TWO, "banked")
    assert check_round(record).payout == 1_285_714
    assert mismatch_of(record | {"settings": {}}).part == "payout"


def test_a_pasting_slip_is_named_as_the_likely_cause():
    record = RECORDS["pattern", "banked"]
    seed = record["proof"]["server_seed"]
    for changes, cause in [
        ({"server_seed": f" {seed}\n"}, "server seed has spaces around it, which is the likely cause"),
        ({"server_seed": seed.upper()}, "server seed is in capitals, which is the likely cause"),
        ({"commitment": commit(seed).upper()}, "commitment is in capitals"),
        ({"client_seed": "abc "}, "client seed has spaces around it"),
    ]:
        assert cause in str(mismatch_of(with_proof(record, **changes)))
    assert "likely" not in str(mismatch_of(with_proof(record, server_seed="0" * 64)))


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "\ud800", "\x1b[2J", 10**99]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["cap", "rtp", "mines"]), inner)
    ),
    max_leaves=3,
)


@given(st.sampled_from(list(RECORDS.values())), JUNK, st.data())
def test_junk_in_any_field_never_changes_what_a_verified_round_pays(record, junk, data):
    key = data.draw(st.sampled_from([*record, *record["proof"]]))
    damaged = record | {key: junk} if key in record else with_proof(record, **{key: junk})
    with suppress(Mismatch, NotYet):
        assert check_round(damaged).payout == record["payout"]
