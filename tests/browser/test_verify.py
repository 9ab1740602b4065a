"""Verify, on honest rounds and on rounds that were changed on their way to the page."""

import hashlib
import hmac
import json
import subprocess
import sys

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import ROOT, in_browser_loop

pytestmark = in_browser_loop
HOLDS = ("The proof holds", [])
# As on a plain-HTTP address that is not local.
NO_SUBTLE = "delete Crypto.prototype.subtle"


async def play(tab, game):
    await tab.go(game)
    if game == "cascade":
        await tab.press("Spin")
        await tab.press("Skip")
    elif game == "ladder":
        await tab.rig(draws.climbs("dry"))
        for name in ("Start", "Climb", "Bank"):
            await tab.press(name)
    else:
        await tab.start_safely(getattr(draws, game))
        await tab.pick(0)
        await tab.press("Bank")


async def test_honest_rounds_hold_here_and_in_the_downloaded_file(visit, tmp_path):
    tab = await visit(script=NO_SUBTLE, frozen=True)
    random_seeds = set()
    for game in ("pattern", "classic", "ladder", "cascade"):
        random_seeds.add(await tab.page.input_value("#seed"))
        await play(tab, game)
        assert await tab.verdict() == HOLDS
        await expect(tab.page.locator("#checks")).to_contain_text("Your own seed went into the draw")
        await expect(tab.page.locator("#checks")).to_contain_text("Not checked: the size of the prize")
    assert [len(seed) for seed in random_seeds] == [32] * 4

    # A browser that never saw the round can still draw it, and says what it can't know.
    await tab.page.evaluate("localStorage.removeItem('sapper.witnessed')")
    await tab.panel("History")
    await tab.page.locator("#rounds li", has_text="Ladder").get_by_text("Verify").click()
    await expect(tab.page.locator("#checks")).to_contain_text("Not checked: that the commitment came first")
    await expect(tab.page.locator("#verdict")).to_have_text(HOLDS[0])
    await tab.press("Close")

    async with tab.page.expect_download() as download:
        await tab.press("Download history")
    await (await download.value).save_as(tmp_path / "rounds.json")
    report = json.loads(sapper_verify(tmp_path / "rounds.json"))
    assert [round["verdict"] for round in report["rounds"]] == ["pass"] * 4


async def test_a_typed_seed_stays_until_the_server_has_seen_it(visit, line):
    tab = await visit(at=line)
    seed, commitment = tab.page.locator("#seed"), tab.page.locator("#commitment")
    await tab.type_seed("mine")
    first = await commitment.text_content()
    await tab.go("tables")
    await tab.go("classic")
    line.cut()
    await expect(commitment).not_to_have_text(first)
    await expect(seed).to_have_value("mine")
    await tab.press("Start")
    await tab.press("Bank")
    await expect(seed).not_to_have_value("mine")


def sapper_verify(path):
    return subprocess.check_output([sys.executable, "-m", "sapper", "verify", "--json", path])


def another_honest_seed(round):
    round["proof"].update(server_seed="other", commitment=hashlib.sha256(b"other").hexdigest())


def move_a_mine(round):
    round["mines"][0] = next(cell for cell in range(1, 16) if cell not in round["mines"])


def swap_a_symbol(round):
    round["stages"][-1]["board"][0] ^= 1


TAMPERINGS = [
    ("pattern", lambda round: round["proof"].update(server_seed="0" * 64), "has another hash"),
    ("pattern", another_honest_seed, "shown another commitment"),
    ("pattern", lambda round: round["proof"].update(client_seed="theirs"), "Your seed was left out"),
    ("pattern", move_a_mine, "other mines"),
    ("classic", move_a_mine, "other mines"),
    ("classic", lambda round: round.update(status="lost", revealed=[], hit=0), "does not fit this board"),
    ("ladder", lambda round: round.update(status="lost", step=0), "another climb"),
    ("ladder", lambda round: round.update(rain=5), "another climb"),
    ("cascade", swap_a_symbol, "other symbols"),
    ("cascade", lambda round: round.update(payout=round["payout"] + 1), "do not add up"),
]


async def test_tampered_rounds_fail_and_name_what_differs(visit):
    relay = Relay()
    tab = await visit(relay=relay, frozen=True)
    for game, tamper, fault in TAMPERINGS:
        relay.change = lambda reply, tamper=tamper: (
            "proof" in reply.get("round", {}) and tamper(reply["round"])
        )
        await play(tab, game)
        heading, failed = await tab.verdict()
        assert heading == "This round does not check out"
        assert fault in failed[0]


async def test_the_hash_and_the_draws_match_outside_references(visit):
    tab = await visit("/operator")

    async def call(module, body, cases):
        return await tab.page.evaluate(
            f"async (all) => {{ const m = await import('./{module}.js'); return all.map({body}) }}",
            cases,
        )

    texts = ["x" * length for length in range(130)] + ["zażółć 💣" * 9]
    assert await call("proof/sha256", "(text) => [m.sha256(text), m.hex(m.hmac(text, text))]", texts) == [
        [hashlib.sha256(data).hexdigest(), hmac.digest(data, data, "sha256").hex()]
        for data in map(str.encode, texts)
    ]
    # 2³² mod 3 is 1, so the word 0 is discarded.
    assert await call("proof/draw", "(words) => m.below(() => words.shift(), 3)", [[0, 2**31]]) == [1]
    await tab.page.evaluate("import('./proof/draw.js').then((m) => { window.words = m.words })")
    vectors = json.loads((ROOT / "tests/engine/vectors.json").read_text("utf-8"))
    for game in ("pattern", "classic"):
        drawn = await call(
            f"games/{game}/draw", "(v) => m.minesOf(words({nonce: 0, ...v}), v)", vectors[game]
        )
        assert drawn == [vector["board"] for vector in vectors[game]]
