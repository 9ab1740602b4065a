"""What a release has promised. If one of these fails, mend the code: the recordings stay as they are."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli.in_process import sapper
from tests.conftest import seeded
from tests.engine.play import check_round
from tests.release.record import SEEDS, converse
from tests.release.surface import PROMISED, surface
from tests.server.commands import reconciled, serve  # noqa: F401
from tests.server.wire import COIN, player

HERE = Path(__file__).parent


def assert_kept(promised, found, where="the top"):
    """Maps may have gained fields, and the list of games may have grown. All else is as it was."""
    if isinstance(promised, dict):
        for key, value in promised.items():
            assert key in found, f"{key} is gone from {where}"
            assert_kept(value, found[key], f"{where}.{key}")
    elif isinstance(promised, list):
        assert len(found) == len(promised) or (where.endswith(".games") and len(found) > len(promised)), where
        for place, value in enumerate(promised):
            assert_kept(value, found[place], f"{where}[{place}]")
    else:
        assert (found, type(found)) == (promised, type(promised)), where


def test_the_surface_is_whole_and_has_not_grown_by_accident():
    promised, found = set(PROMISED.read_text().splitlines()), surface()
    assert promised - found == set(), "a promise is broken"
    assert found - promised == set(), "if this is meant to be public for good, add it to surface.txt"


@pytest.mark.parametrize("text", [True, False])
async def test_a_recorded_conversation_gets_the_same_answers(make_server, text):
    recorded = [json.loads(line) for line in (HERE / "protocol-1.jsonl").read_text().splitlines()]
    # More games can be played at tables than when this was recorded.
    for game in recorded[1]["reply"]["games"]:
        if not game["tables"]:
            del game["tables"]
    lines = [(line["who"], line["send"]) for line in recorded if "send" in line]
    assert_kept(recorded, await converse(await make_server(seeds=seeded(SEEDS)), lines, text))


async def test_a_store_of_format_1_opens_whole(serve, tmp_path):  # noqa: F811
    folder = shutil.copytree(HERE / "format-1", tmp_path / "store")
    wallets = json.loads((folder / "wallets.json").read_text())
    books = await reconciled("--data-dir", folder)
    assert (books["wallets"], books["open_rounds"], books["refills"]) == (5, 2, 995 * COIN)
    assert books["balance"] == sum(wallet["balance"] for wallet in wallets)

    server, games = await serve("--data-dir", folder), set()
    # The open rounds first: voiding the table's last seat is what lets its proof be shown.
    for wallet in sorted(wallets, key=lambda wallet: not wallet["open"]):
        me = await player(server, wallet["token"])
        history = (await me.ask("history", limit=100))["rounds"]
        assert me.hello["balance"] == wallet["balance"] + COIN * wallet["open"]
        assert [round["status"] for round in history[: wallet["open"]]] == ["voided"] * wallet["open"]
        assert_kept(wallet["history"], history[wallet["open"] :])
        games |= {check_round(round).rules.name for round in history}
        await me.start("cascade")
    assert games == {"pattern", "classic", "ladder", "cascade"}
    assert {leader["name"] for leader in (await me.ask("leaderboard"))["leaders"]} == {"Ada", "勝者"}
    assert (await reconciled("--data-dir", folder))["open_rounds"] == 0


async def test_a_store_of_format_2_opens_whole(serve, tmp_path):  # noqa: F811
    """It is a copy, and so may have gone back: its open rounds are banked as stored, or else voided."""
    folder = shutil.copytree(HERE / "format-2", tmp_path / "store")
    wallets = json.loads((folder / "wallets.json").read_text())
    books = await reconciled("--data-dir", folder)
    assert (books["wallets"], books["open_rounds"], books["refills"]) == (6, 3, 995 * COIN)
    assert books["balance"] == sum(wallet["balance"] for wallet in wallets)

    server, endings = await serve("--data-dir", folder), []
    for wallet in sorted(wallets, key=lambda wallet: not wallet["open"]):
        me = await player(server, wallet["token"], hello={"resume": True})
        history = (await me.ask("history", limit=100))["rounds"]
        ended = history[: wallet["open"]]
        assert me.hello["balance"] == wallet["balance"] + sum(round["payout"] for round in ended)
        assert_kept(wallet["history"], history[wallet["open"] :])
        assert all(map(check_round, history))
        endings += [(round["game"], round["status"], round["payout"]) for round in ended]
    assert endings == [
        ("pattern", "banked", 1_024_000),
        ("blackjack", "voided", 2 * COIN),
        ("pattern", "banked", 1_024_000),
    ]
    assert {leader["name"] for leader in (await me.ask("leaderboard"))["leaders"]} == {"Ada", "勝者"}


@pytest.mark.parametrize("game", ["pattern", "classic", "ladder", "cascade"])
def test_an_audit_report_of_the_first_release_is_reproduced(game, monkeypatch):
    monkeypatch.chdir(HERE / "audits")
    policies = json.loads(Path(f"{game}.json").read_text())["reproduce"]["policies"]
    result = sapper("audit", "--check", f"{game}.json", *(f"--policy={each}" for each in policies), "--json")
    assert (result.code, result.json()["differences"]) == (0, [])
