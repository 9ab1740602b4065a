import json
from fractions import Fraction
from importlib.resources import files
from itertools import product
from math import prod

import pytest

from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.paytable import Paytable
from sapper_engine.games.catalogue import recorded
from sapper_engine.protocol.showing import show_game
from sapper_engine.rules.variant import Variant
from tests.cascade.scripts import DIG
from tests.engine.play import check_round, record_of

# Old rounds name these for ever. Add to the list; never change it.
SHIPPED = {"dig-2": "ad56f76f2f21163896356c70ea8ea44024018b5efd25c67ce68802867b39ff96"}
SAMPLES = files("sapper_server").joinpath("web", "cascade-samples.json").read_bytes()


def test_every_paytable_ever_shipped_is_found_by_what_a_round_records():
    assert {name: paytable.sha256 for name, paytable in shipped.paytables().items()} == SHIPPED
    for name, sha256 in SHIPPED.items():
        settings = {"paytable": name, "sha256": sha256}
        assert recorded("cascade", settings).settings == settings


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_the_hash_ignores_line_ends(ending):
    assert Paytable(DIG.text.replace("\n", ending)).sha256 == SHIPPED["dig-2"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"paytable": "../dig-2"}, "no paytable '../dig-2': it has dig-2"),
        ({"paytable": "dig-2", "sha256": "0" * 64}, "the sha256 of paytable dig-2 is ad56"),
        ({"rtp": 1}, "no setting 'rtp'"),
    ],
)
def test_a_server_offers_only_what_was_shipped(settings, cause):
    with pytest.raises(SapperError, match=cause):
        Variant(Cascade, settings)


def test_an_edited_paytable_has_no_estimate_and_is_not_played(monkeypatch):
    monkeypatch.setitem(shipped.paytables(), "dig-2", Paytable(DIG.text.replace("[2, 6, 17]", "[3, 6, 17]")))
    with pytest.raises(SapperError, match="edited after it"):
        Variant(Cascade)


def test_a_round_verifies_after_a_newer_paytable_ships(monkeypatch):
    newer = Paytable(DIG.text.replace("dig-2", "dig-9").replace("[2, 6, 17]", "[3, 6, 17]"))
    trials = [*shipped.trials(), shipped.trial(DIG, "holdout") | {"sha256": newer.sha256}]
    monkeypatch.setitem(shipped.paytables(), "dig-9", newer)
    monkeypatch.setattr(shipped, "trials", lambda: trials)
    monkeypatch.setattr(shipped, "CURRENT", "dig-9")
    assert Variant(Cascade).settings["paytable"] == "dig-9"
    three_flags = json.loads(SAMPLES)[1]["round"]
    assert check_round(three_flags).payout == 100_000
    with pytest.raises(SapperError, match="draw"):
        check_round(three_flags | {"settings": Variant(Cascade).settings})


def test_the_saved_rounds_are_real_and_what_their_titles_say():
    rounds = {sample["title"]: sample["round"] for sample in json.loads(SAMPLES)}
    assert len(SAMPLES) < 20 * 1024
    assert len(rounds) == 6
    for record in rounds.values():
        assert record == record_of(check_round(record), record["proof"]["server_seed"], "review") | {
            "id": record["id"]
        }
    assert rounds["Nothing"]["payout"] == 0 < rounds["A win under the stake"]["payout"] < 1_000_000
    assert rounds["Free sequences"]["stages"][-1]["sequence"] == 8
    assert rounds["A big win"]["payout"] >= 100 * rounds["A big win"]["stake"]


def test_the_browser_is_told_the_paytable():
    shown = show_game(Variant(Cascade)).paytable
    assert shown["symbols"][7] == {"name": "diamond", "weights": [28] * 5, "pays": [110, 450, 1000]}
    assert shown["ladders"] == {"base": [1, 2, 3, 4], "free": [2, 3, 4, 6]}
    assert (len(shown["lines"]), shown["ceiling"], shown["free_sequences"]) == (20, 5000, 8)


def test_the_first_board_equals_a_count_over_every_line():
    weights = [[symbol.weights[reel] for symbol in DIG.symbols] for reel in range(5)]
    paid = 0
    for line in product(range(8), *[range(10)] * 4):
        length = next((reel for reel in range(5) if line[reel] not in (line[0], 8)), 5)
        if length >= 3:
            paid += DIG.symbols[line[0]].pays[length - 3] * prod(map(list.__getitem__, weights, line))
    assert DIG.first_board == Fraction(paid, prod(map(sum, weights)))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('name = "dig-2"', "", "`name`"),
        ('"dig-2"', '""', "`name`"),
        ("[ladders]", '"\\u001b[2J" = 1\n[ladders]', "unknown field `\\x1b[2J`"),
        ("[245, 245, 245, 245, 245]", "[245, -1, 245, 245, 245]", "`symbols[0].weights[1]`"),
        ("[245, 245, 245, 245, 245]", "[245, 245]", "`symbols[0].weights`"),
        ("[3, 9, 25]", "[3, 9.5, 25]", "`symbols[1].pays[1]`"),
        ("[3, 9, 25]", "[3, true, 25]", "`symbols[1].pays[1]`"),
        ("[3, 9, 25]", "[3, 9]", "`symbols[1].pays`"),
        ('"shovel"', '"flag"', "`symbols[1]` repeats `symbols[0]`"),
        ('"bag"', '"sack"', "`symbols` needs one named bag"),
        ("[  0,  42,", "[  1,  42,", "`symbols[8].weights[0]`"),
        ("42] }", "42], pays = [1, 2, 3] }", "`symbols[8].pays`"),
        ("[1, 0, 2, 0, 1],", "", "`lines`"),
        ("[1, 0, 2, 0, 1]", "[1, 0, 3, 0, 1]", "`lines[19][2]`"),
        ("[1, 0, 2, 0, 1]", "[1, 1, 1, 1, 1]", "`lines[19]` repeats `lines[0]`"),
        ("free = [2, 3, 4, 6]", "free = []", "`ladders.free`"),
        ("base = [1,", "base = [6,", "`symbols[7].pays` × `ladders.base[0]`"),
        ("[ladders]", "[ladders", "line 25"),
    ],
)
def test_a_bad_paytable_gets_one_line_that_names_the_field(old, new, named):
    assert old in DIG.text
    with pytest.raises(SapperError) as error:
        Paytable(DIG.text.replace(old, new), "mine.toml")
    assert str(error.value).startswith("mine.toml is not a valid paytable: ")
    assert named in str(error.value)
    assert str(error.value).isprintable()
