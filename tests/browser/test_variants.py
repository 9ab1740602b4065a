"""An operator's own ladder and paytable, and their rounds once the server has moved on."""

import json

from playwright.async_api import expect

from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.paytable import Paytable
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.variant import Variant
from tests.browser.tab import A_ROUND, HOLDS, PHONE, SAMPLES, in_browser_loop

pytestmark = in_browser_loop
LADDER = {"targets": list(range(2, 32)), "rain_chance": "0.5", "rain_tiers": [["0.5", "0.75"], [2, "0.25"]]}


def own_games():
    """The paytable has the shipped one's maths under other names, but that three flags pay double."""
    text = shipped.paytables()["dig-2"].text.replace('"flag"', '"<b>cat"').replace("[2, 6, 17]", "[4, 6, 17]")
    measured = [1_000_000, "0.9", "3", "0.3"]
    paytable = {"paytable": "dig-2", "text": text, "sha256": Paytable(text).sha256, "measured": measured}
    return {"ladder": Variant(SHIPPED["ladder"], LADDER), "cascade": Variant(SHIPPED["cascade"], paytable)}


async def test_the_screens_follow_the_settings_and_old_rounds_keep_theirs(visit, line, make_server, seeds):
    usual, line.server = line.server, await make_server(games=own_games(), seeds=seeds)
    # As the first release kept it, with no paytable.
    kept = (
        f"localStorage['sapper.review'] ??= {json.dumps(json.dumps([SAMPLES['A big win'] | {'id': 'a-7'}]))}"
    )
    tab = await visit(at=line, script=kept, **PHONE)
    for words in ("has 30 steps", "top prize of 31.00×", "After 50% of steps", "0.50×75%2.00×25%"):
        await expect(tab.page.locator("#rules")).to_contain_text(words)
    # The step holds, and it rains in the second tier.
    await tab.rig(lambda words: next(words) < 2**30 and next(words) < 2**31 and next(words) > 0.75 * 2**32)
    await tab.press("Start")
    await tab.press("Climb")
    await expect(tab.page.locator(".ladder [aria-current]")).to_have_text("2.00× +2.004.00")
    assert await tab.out_of_view(*A_ROUND, ".ladder li:not([hidden])") == []
    proof = SAMPLES["A win under the stake"]["proof"]
    seeds.upcoming = proof["server_seed"]
    await tab.press("Bank 4.00")
    assert await tab.verdict() == HOLDS

    await tab.go("cascade")
    await tab.use_seed(proof["client_seed"])
    await tab.press("Spin")
    await expect(tab.say).to_have_text("Returned 0.20 of your 1.00 stake.")
    await expect(tab.page.locator(".wins li")).to_have_text("Line 11: 3<B> of <b>cat 0.20")

    line.server = usual
    line.cut()
    await expect(tab.page.locator("#nav a")).to_have_count(len(SHIPPED) + 1)
    await tab.reaches("live")
    assert [await tab.verdict(row) for row in (None, 1)] == [HOLDS] * 2
    review = await tab.review(row=1)
    await review.press("Step")
    await expect(review.say).to_have_text("Rain adds 2.00×! You won 4.00 (4.00×).")
    await expect(review.page.locator(".ladder li")).to_have_count(30)
    for title, lowest in (
        ("Cascade, ", "<B><b>cat0.200.300.85"),
        (r"Cascade\d", "Flag0.100.300.85"),
    ):
        await review.press(title)
        await expect(review.page.locator("#details tr").last).to_have_text(lowest)
