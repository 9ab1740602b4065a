"""Verify, on honest rounds and on rounds that were changed on their way to the page."""

import hashlib
import hmac
import json
import random
import subprocess
import sys

from playwright.async_api import expect

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.round import Round, Status, proof
from sapper_engine.rules.variant import Variant
from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import HOLDS, ROOT, in_browser_loop

pytestmark = in_browser_loop
# As on a plain-HTTP address that is not local.
NO_SUBTLE = "delete Crypto.prototype.subtle"


async def play(tab, game):
    await tab.go(game)
    if game == "cascade":
        await tab.use_seed("fixed")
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


async def test_verify_tells_honest_rounds_from_tampered_ones(visit, tmp_path):
    relay = Relay()
    tab = await visit(relay=relay, script=NO_SUBTLE, frozen=True)
    await honest_rounds_hold_here_and_in_the_downloaded_file(tab, tmp_path)
    await tab.panel("Rules")
    await tampered_rounds_fail_and_name_what_differs(tab, relay)
    await the_hash_the_draws_and_the_rules_match_outside_references(tab)


async def honest_rounds_hold_here_and_in_the_downloaded_file(tab, tmp_path):
    random_seeds = set()
    for game in ("pattern", "classic", "ladder", "cascade"):
        random_seeds.add(await tab.page.input_value("#seed"))
        await play(tab, game)
        assert await tab.verdict() == HOLDS
        await expect(tab.page.locator("#checks")).to_contain_text("Your own seed went into the draw")
        unchecked = "Not checked: the size of the prize" in await tab.page.text_content("#checks")
        assert unchecked == (game != "ladder")
    assert [len(seed) for seed in random_seeds] == [32] * 4

    # A browser that never saw the round can still draw it, and says what it can't know.
    await tab.page.evaluate("localStorage.removeItem('sapper.witnessed')")
    assert await tab.verdict(row=1) == HOLDS
    await expect(tab.page.locator("#checks")).to_contain_text("Not checked: that the commitment came first")

    async with tab.page.expect_download() as download:
        await tab.press("Download history")
    await (await download.value).save_as(tmp_path / "rounds.json")
    report = json.loads(sapper_verify(tmp_path / "rounds.json"))
    assert [round["verdict"] for round in report["rounds"]] == ["pass"] * 4


async def test_a_typed_seed_stays_until_the_server_has_seen_it(visit, line):
    tab = await visit(at=line)
    seed, commitment = tab.page.locator("#seed"), tab.page.locator("#commitment")
    await tab.panel("Fairness")
    await seed.fill("mine")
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
    ("pattern", lambda round: round["revealed"].append(0), "not the round that you played"),
    ("pattern", move_a_mine, "other mines"),
    ("pattern", lambda round: round.update(stake=2_000_000), "not the round that you played"),
    ("classic", lambda round: round.update(status="lost", revealed=[], hit=0), "does not fit this board"),
    ("cascade", swap_a_symbol, "other symbols"),
    ("cascade", lambda round: round.update(payout=round["payout"] + 1), "do not add up"),
]


async def tampered_rounds_fail_and_name_what_differs(tab, relay):
    for game, tamper, fault in TAMPERINGS:
        relay.change = lambda reply, tamper=tamper: (
            "proof" in reply.get("round", {}) and tamper(reply["round"])
        )
        await play(tab, game)
        heading, failed = await tab.verdict()
        assert heading == "This round does not check out"
        assert fault in failed[0]


async def the_hash_the_draws_and_the_rules_match_outside_references(tab):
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
    # As floats, this product would be rounded up to a multiple of 2³², and discarded.
    word = 2**32 - 1
    assert await call("proof/draw", "([word, n]) => m.below(() => word, n)", [[word, word]]) == [word - 1]
    await tab.page.evaluate("import('./proof/draw.js').then((m) => { window.words = m.words })")
    vectors = json.loads((ROOT / "tests/engine/vectors.json").read_text("utf-8"))
    for game in ("pattern", "classic"):
        drawn = await call(
            f"games/{game}/draw", "(v) => m.minesOf(words({nonce: 0, ...v}), v)", vectors[game]
        )
        assert drawn == [vector["board"] for vector in vectors[game]]

    cases = [case for name, settings in VARIANTS for case in honest_and_not(Variant(SHIPPED[name], settings))]
    verdicts = await tab.page.evaluate(
        """async (cases) => {
            const {verify} = await import("./proof/verify.js");
            const check = async ([round, game]) => {
                const screen = (await import(`./games/${game.name}/screen.js`)).default;
                return verify(round, screen, game).every(([passed]) => passed !== false);
            };
            return Promise.all(JSON.parse(cases).map(check));
        }""",
        json.dumps(cases),
    )
    assert [case for case, holds in zip(cases, verdicts, strict=True) if holds != case[2]] == []


VARIANTS = [
    ("towers", {"floors": 3, "rtp": "29/30"}),
    ("hilo", {"cap": 4, "guesses": 3}),
    ("dice", {"rtp": "0.975"}),
    ("ladder", {}),
    (
        "ladder",
        {"targets": ["1.5", 2, "4.55"], "rain_chance": "1/3", "rain_tiers": [["0.5", "0.75"], [3, "0.25"]]},
    ),
    ("ladder", {"targets": [1, 2], "rain_chance": 0, "rtp": "0.9999"}),
]


def honest_and_not(variant):
    """Rounds of the engine's, true or with one lie; each with its game, and whether it holds."""
    pick, game = random.Random(variant.name), variant.describe()
    for number in range(25):
        options = {name: pick.choice(option.values) for name, option in variant.options.items()}
        seed, stake = str(number), pick.randrange(1, 10**6) * 10_000
        played = Round(variant.rules(options, stake), words(seed, "mine"))
        while played.is_open and pick.random() < 0.85:
            played.play(pick.choice(played.eligible))
        if played.is_open:
            played.bank_or(Status.FORFEITED)
        round = {**played.describe(), "proof": proof(seed, "mine", commit(seed))}
        lies = [
            {"payout": played.payout + 1},
            {"status": "lost" if played.payout else "banked"},
        ]
        if round.get("draws"):
            lies.append({"draws": [*round["draws"][:-1], round["draws"][-1] ^ 1]})
        if "rain" in round:
            lies.append({"rain": round["rain"] + 5})
        yield round, game, True
        yield from ((round | lie, game, False) for lie in lies)
