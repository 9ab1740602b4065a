"""Verify, on honest rounds and on rounds that were changed on their way to the page."""

import hashlib
import json

from playwright.async_api import expect

from tests.bots.people import GREETING, PEOPLE_SEND
from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.node import evaluate
from tests.browser.tab import HOLDS, in_browser_loop
from tests.cli.in_process import sapper
from tests.server.wire import get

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


async def test_verify_tells_honest_rounds_from_tampered_ones(visit, server, tmp_path):
    relay = Relay()
    tab = await visit(relay=relay, script=NO_SUBTLE, frozen=True)
    for game in ("pattern", "ladder", "cascade"):
        await play(tab, game)
        assert await tab.verdict() == HOLDS
        await expect(tab.page.locator("#verified")).to_contain_text(game.title())
        await expect(tab.page.locator("#checks li:not(.pass)")).to_have_count(0)

    # The server must not be able to tell the page from the bots.
    assert [one for one in relay.requests if one.keys() - {"id", "op"} - PEOPLE_SEND[one["op"]]] == []
    assert relay.sent("hello")[0].items() >= GREETING.items()

    # A browser that never saw the round can still draw it, and says what it can't know.
    await tab.page.evaluate("localStorage.removeItem('sapper.witnessed')")
    assert await tab.verdict(row=1) == ("The draws and the prize fit the seeds", [])
    await expect(tab.page.locator("#checks")).to_contain_text("Not checked: that the commitment came first")
    await the_download_has_receipts_that_a_stranger_can_check(tab, server, tmp_path / "rounds.json")

    await tab.panel("Rules")
    await tampered_rounds_fail_and_name_what_differs(tab, relay)


async def the_download_has_receipts_that_a_stranger_can_check(tab, server, path):
    async with tab.page.expect_download() as download:
        await tab.press("Download history")
    await (await download.value).save_as(path)
    report = sapper("verify", "--json", path).json()
    assert (report["verdict"], report["verified"]) == ("pass", 3)

    receipts = json.loads(path.read_bytes())["receipts"]
    header, _, signature = receipts[0].split(".")
    forged = ".".join([header, receipts[1].split(".")[1], signature])
    *said, refused = await evaluate(
        """
        const { compactVerify, createLocalJWKSet } = await import("jose");
        const open = (text) => compactVerify(text, createLocalJWKSet(given.keys));
        const read = ({ payload }) => JSON.parse(new TextDecoder().decode(payload));
        return Promise.all(given.receipts.map((text) => open(text).then(read, ({ code }) => code)));""",
        {
            "keys": json.loads((await get(server, "/.well-known/jwks.json"))[1]),
            "receipts": [*receipts, forged],
        },
    )
    assert refused == "ERR_JWS_SIGNATURE_VERIFICATION_FAILED"
    assert [one["request"]["op"] for one in said] == [
        "hello",
        *["start", "move", "bank"] * 2,
        "start",
        "history",
    ]
    assert said[3]["reply"]["round"]["payout"] == 1_192_037


def another_honest_seed(round):
    round["proof"].update(server_seed="other", commitment=hashlib.sha256(b"other").hexdigest())


TAMPERINGS = [
    ("pattern", another_honest_seed, "shown another commitment"),
    ("pattern", lambda round: round["proof"].update(client_seed="theirs"), "Your seed was left out"),
    ("pattern", lambda round: round["proof"].update(nonce=1), "The nonce is 1"),
    ("pattern", lambda round: round["revealed"].append(0), "other moves than you made"),
    ("classic", lambda round: round.update(stake=2_000_000), "not the round that you played"),
    ("classic", lambda round: round.update(payout=100_000), "The rules pay 1.130681, but 0.10 was paid"),
]


async def tampered_rounds_fail_and_name_what_differs(tab, relay):
    for game, tamper, fault in TAMPERINGS:
        relay.change = lambda reply, tamper=tamper: (
            "proof" in reply.get("round", {}) and tamper(reply["round"])
        )
        await play(tab, game)
        heading, failed = await tab.verdict()
        assert heading == "This round does not check out"
        assert fault in " ".join(failed)


async def test_a_seed_lasts_as_long_as_its_commitment_and_a_foul_is_said_at_once(visit):
    relay = Relay()
    tab = await visit("/#classic", relay=relay)
    seed = tab.page.locator("#seed")
    await tab.panel("Fairness")
    await seed.fill("")
    refusal = {"ok": False, "error": {"code": "rate_limited", "message": ""}}
    relay.answer = lambda request: request["op"] == "start" and refusal
    await tab.press("Start")
    await expect(tab.notice).to_have_text("The server has had too many requests. Try again shortly.")
    await tab.page.reload()
    refusal["commitment"] = "0" * 64
    await tab.press("Start")
    await expect(tab.notice).to_contain_text("It changed its commitment after it saw your seed.")
    await tab.press("Start")
    first, again, other = [request["client_seed"] for request in relay.sent("start")]
    assert (len(first), again, other != first) == (32, first, True)

    relay.answer = lambda request: None
    await tab.page.reload()
    await tab.reaches("live")
    await tab.panel("Fairness")
    await seed.fill("mine")
    await tab.go("tables")
    await tab.go("classic")
    await expect(seed).to_have_value("mine")
    await tab.press("Start")
    relay.change = lambda reply: "round" in reply and reply["round"].update(status="forfeited", payout=0)
    await tab.press("Bank")
    foul = "you banked, but the server says that the round is forfeited"
    await expect(tab.notice).to_contain_text(f"The server broke the rules: {foul}.")
    assert await tab.verdict() == ("This round does not check out", [f"Failed: As it was played, {foul}."])
    await expect(seed).not_to_have_value("mine")
    assert relay.sent("start")[-1]["client_seed"] == "mine"
