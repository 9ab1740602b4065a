"""A ladder and a paytable of an operator's own."""

import json
from fractions import Fraction

import pytest

from sapper.loading.config import read_config
from sapper.loading.games import Games
from sapper_engine.errors import SapperError
from sapper_engine.games.cascade import shipped
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.optimal import bounds
from sapper_engine.maths.policy import parse_policy
from sapper_engine.protocol.showing import show_game
from sapper_engine.rules.money import COIN
from tests.bots.tools import sapper as in_thread
from tests.cli.in_process import sapper
from tests.engine.play import DEFAULT_GAMES, check_round, rules_of
from tests.server.wire import START, player

SHORT = {"targets": ["1.5", 2, "4.55"], "rain_chance": "0.25", "rain_tiers": [["0.5", "0.75"], [2, "1/4"]]}


@pytest.mark.parametrize("stake", [10_000, 370_000, COIN])
@pytest.mark.parametrize("more", [{}, {"rain_chance": 0}, {"targets": [3]}])
def test_rain_is_funded_inside_the_rtp_on_any_ladder(stake, more):
    best, worst = bounds(rules_of("ladder", stake, SHORT | more))
    assert Fraction("0.97") <= worst.value <= best.value < Fraction("0.970001")


def test_the_first_step_of_a_short_ladder_by_hand():
    # A success is worth 3/4 × 1.5 + 3/16 × 2 + 1/16 × 3.5 = 1.71875 stakes.
    success = 0.97 / 1.71875
    chances = distribution(rules_of("ladder", settings=SHORT), parse_policy("1")).chances
    assert {payout: float(chance) for payout, chance in chances.items()} == pytest.approx(
        {0: 1 - success, 1_500_000: success * 3 / 4, 2_000_000: success * 3 / 16, 3_500_000: success / 16}
    )


def test_a_long_setting_is_recorded_only_where_an_operator_has_set_it():
    assert DEFAULT_GAMES["ladder"].settings == {"rtp": "0.97"}
    entry = show_game(rules_of("ladder", settings=SHORT).variant)
    assert entry.settings.keys() == {"rtp", *SHORT}
    rain = {"bound": 2**30, "tiers": [50, 200], "tier_bounds": [3 * 2**30, 2**32]}
    assert entry.ladder == {"targets": [150, 200, 455], "rain": rain}
    assert DEFAULT_GAMES["cascade"].settings.keys() == {"paytable", "sha256"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"targets": [2, "1.5"]}, "rising multipliers"),
        ({"targets": ["1.005"]}, "two decimals"),
        ({"targets": []}, "1 to 30"),
        ({"targets": 2}, "takes a list"),
        ({"rain_chance": 7}, "from 0 to 0.5"),
        ({"rain_tiers": [[1, "0.5"]]}, "add up to 1"),
        ({"rain_tiers": [1, 2]}, "takes a list"),
    ],
)
def test_a_bad_ladder_says_what_is_accepted(settings, words):
    with pytest.raises(SapperError, match=words):
        rules_of("ladder", settings=settings)


async def test_bots_verify_a_ladder_of_ones_own(make_server):
    server = await make_server(games={"ladder": rules_of("ladder", settings=SHORT).variant})
    result = await in_thread("bots", "--url", server.url, "--game", "ladder", "--rounds", 50, "--json")
    data = json.loads(result.stdout)
    assert (data["foul"], data["verified"], len(data["rows"])) == (None, 150, 3)
    result = await in_thread(
        "bots", "--url", server.url, "--game", "ladder", "--rounds", 1, "--connections", 1
    )
    assert "0.25]], not the default." in " ".join(result.stdout.split())


def test_an_empty_paytable_is_not_audited_as_the_shipped_one(tmp_path):
    (tmp_path / "mine.toml").write_text("\n")
    result = sapper("audit", "--game", "cascade", "--config", tmp_path / "mine.toml", "--rounds", 1000)
    assert result.refused("it is empty"), result


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A folder with a meaner paytable, its audit, and settings that name both."""
    folder = tmp_path_factory.mktemp("own")
    text = shipped.paytables()["dig-2"].text.replace("dig-2", "mine").replace("[2, 6, 17]", "[1, 6, 17]")
    (folder / "mine.toml").write_text(text)
    audit = sapper(
        "audit",
        "--game",
        "cascade",
        "--config",
        folder / "mine.toml",
        "--streams",
        1,
        "--rounds",
        "1M",
        "--json",
    )
    (folder / "report.json").write_text(audit.out)
    (folder / "sapper.toml").write_text('[games.cascade]\npaytable = "mine.toml"\nreport = "report.json"')
    return folder


async def test_a_paytable_of_ones_own_is_served_and_verifies_once_it_is_replaced(measured, make_server):
    rtp = json.loads((measured / "report.json").read_text())["rows"][0]["measured_rtp"]
    server = await make_server(games=Games(read_config(measured / "sapper.toml")).enabled())
    result = await in_thread("bots", "--url", server.url, "--game", "cascade", "--rounds", 100, "--json")
    data = json.loads(result.stdout)
    assert (data["foul"], data["verified"]) == (None, 100)
    assert data["rows"][0]["expected_rtp"] == pytest.approx(rtp, abs=1e-6)
    assert rtp < 0.95

    me = await player(server)
    told = [reply["round"] for reply in await me.frame([{**START, "game": "cascade"}] * 20)]
    kept = (await (await player(await make_server(), me.token)).ask("history"))["rounds"]
    assert [round["stages"] for round in kept[::-1]] == [round["stages"] for round in told]
    assert [check_round(round).payout for round in kept] == [round["payout"] for round in kept]
    assert kept[0]["settings"]["paytable"] == kept[0]["published"]["paytable"]["name"] == "mine"
    assert "published" not in (await (await player(server, me.token)).ask("history"))["rounds"][0]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("mine.toml", lambda text: "", "it is empty"),
        ("mine.toml", lambda text: text + "# edited", "was edited since"),
        ("sapper.toml", lambda text: text.rpartition("\n")[0], "must be measured first"),
        ("report.json", lambda text: "{}", "not the report of an audit"),
        ("report.json", lambda text: text.replace("1000000", "1000"), "1,000,000 rounds at least"),
        (
            "report.json",
            lambda text: text.replace('"measured_rtp": 0', '"measured_rtp": 1'),
            "may be over 100%",
        ),
    ],
)
def test_a_paytable_that_was_not_measured_or_pays_too_much_is_refused(
    measured, tmp_path, name, change, words
):
    for file in measured.iterdir():
        (tmp_path / file.name).write_text(change(file.read_text()) if file.name == name else file.read_text())
    result = sapper("serve", "--config", tmp_path / "sapper.toml")
    assert result.refused(words), result


def test_a_record_cannot_name_a_file(measured):
    with pytest.raises(SapperError, match="has no paytable"):
        check_round(
            {
                "game": "cascade",
                "stake": COIN,
                "status": "lost",
                "settings": {"paytable": str(measured / "mine.toml")},
            }
        )
