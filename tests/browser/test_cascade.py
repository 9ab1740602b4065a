"""The slot and its review page. The tests hold the page's clock, so no frame passes unseen."""

import re
from decimal import Decimal

from playwright.async_api import expect

from tests.browser.tab import COIN, PHONE, SAMPLES, in_browser_loop, shown

pytestmark = in_browser_loop
LAND_MS = 750


def coins(micros):
    return shown(f"{micros / COIN:,.2f}".replace(",", " "))


async def ready_to_spin(visit, seeds, sample, **options):
    """A page whose next round is that one of the saved outcomes."""
    proof = SAMPLES[sample]["proof"]
    seeds.upcoming = proof["server_seed"]
    tab = await visit("/#cascade", frozen=True, **options)
    await tab.use_seed(proof["client_seed"])
    return tab, SAMPLES[sample]


async def test_a_reload_picks_the_showing_up_where_it_was(visit, seeds):
    tab, round = await ready_to_spin(visit, seeds, "Free sequences", reduced_motion="no-preference")
    await tab.page.evaluate("window.falls = 0; Element.prototype.animate = () => falls++; null")
    await tab.press("Spin")
    await expect(tab.balance).to_have_text("999.00")
    assert await tab.page.evaluate("falls") == 15

    await tab.page.clock.run_for(LAND_MS)
    win = round["stages"][0]["wins"][0]
    for reloaded in (False, True):
        if reloaded:
            await tab.page.reload()
        await expect(tab.page.locator(".reels .lit")).to_have_count(win["length"])
        await expect(tab.figure("Paid so far")).to_have_text(coins(win["pay"]))
        await expect(tab.balance).to_have_text(coins(999 * COIN + win["pay"]))

    await tab.page.clock.run_for(60_000)
    await expect(tab.figure("Sequence")).to_have_text("Free 8 of 8")
    await expect(tab.say).to_contain_text(f"You won {coins(round['payout'])}")
    await expect(tab.balance).to_have_text(coins(999 * COIN + round["payout"]))
    assert await tab.verdict() == ("The proof holds", [])

    # What is in view adds up to the payout, and each win can be had back on the reels.
    amounts = await tab.page.locator(".wins b").all_text_contents()
    assert (len(amounts), sum(map(Decimal, amounts)) * COIN) == (4, round["payout"])
    assert await tab.out_of_view(".wins li") == []
    await tab.press(r"\d+ more")
    wins = [(stage, win) for stage in round["stages"] for win in stage["wins"]]
    await expect(tab.page.locator(".wins button:not(.more)")).to_have_count(len(wins))
    stage, win = wins[-1]
    last = tab.page.locator(".wins button").last
    await expect(last).to_contain_text(f"×{stage['multiplier']} {coins(win['pay'] * stage['multiplier'])}")
    await last.click()
    await expect(tab.page.locator(".reels .lit")).to_have_count(win["length"])
    await expect(tab.figure("Sequence")).to_have_text(f"Free {stage['sequence']} of 8")


async def test_a_small_win_is_not_celebrated_and_is_reviewed_without_the_wallet(visit, seeds):
    still = "Element.prototype.animate = () => { throw Error('it moved') }"
    tab, _ = await ready_to_spin(visit, seeds, "A win under the stake", script=still)
    await tab.press("Spin")
    await tab.panel("History")
    await expect(tab.page.locator("#rounds")).to_have_attribute("data-empty", re.compile("has played out"))
    await tab.press("Skip")
    returned = "Returned 0.10 of your 1.00 stake."
    await expect(tab.say).to_have_text(returned)
    await expect(tab.say).not_to_contain_class("win")
    await tab.panel("Rules")
    rules = await tab.page.inner_text("#rules")
    assert [word in rules for word in ("vanish", "forfeit", "mine")] == [True, False, False]

    await tab.panel("History")
    await expect(tab.figure("Estimated RTP")).to_have_text("96.91%")
    await expect(tab.page.locator("#rounds li")).to_contain_text("stake 1.00 · 0.10 returned−0.90")
    async with tab.page.context.expect_page() as opened:
        await tab.page.get_by_role("link", name="Review this spin").click()
    review = await opened.value
    await expect(review.locator("#own [aria-pressed=true]")).to_be_visible()
    await review.get_by_role("button", name="Replay").click()
    await review.clock.run_for(10_000)
    await expect(review.locator("#say")).to_have_text(returned)
    async with review.expect_event("close"):
        await review.evaluate("document.querySelector('[data-back]').click()")
    await expect(tab.button("Spin")).to_be_enabled()


async def test_saved_outcomes_show_each_win_and_the_whole_paytable(visit):
    tab = await visit("/review", frozen=True, **PHONE)
    await expect(tab.page.locator("#samples button")).to_have_count(6)
    await tab.press("Wilds used up")
    await expect(tab.page.locator("#title")).to_have_text("Wilds used up · a saved outcome, not typical")
    assert await tab.out_of_view("#samples [aria-pressed=true]", ".reels", "#moves button") == []

    # Three shovels pay 3 twentieths of the stake, and four pay 9.
    await tab.press("Step")
    await expect(tab.say).to_have_text("3 shovels on line 1 pay 0.15.")
    await tab.press("Play$")
    await tab.press("Pause")
    await tab.page.clock.run_for(60_000)
    await expect(tab.say).to_have_text("4 shovels on line 6 pay 0.45.")
    await expect(tab.page.locator(".reels text")).to_have_text(["6"])
    wins = tab.page.locator(".wins li")
    await expect(wins).to_have_text(["Line 1: 3 of shovel 0.15", "Line 6: 4 of shovel 0.45"])
    assert (
        len(
            set(
                await wins.locator("i").evaluate_all(
                    "(all) => all.map((i) => getComputedStyle(i).background)"
                )
            )
        )
        == 2
    )
    await tab.press("Back")
    await expect(tab.figure("Paid so far")).to_have_text("0.15")
    await tab.press("Replay")
    await tab.page.clock.run_for(20_000)
    await expect(tab.say).to_have_text("You won 8.15 (8.15×).")

    paytable = tab.page.locator("#details")
    await expect(paytable.locator("tr", has_text="Diamond")).to_have_text("Diamond5.5022.5050.00")
    await expect(paytable.locator("dt")).to_have_text(["Wild", "Bag", "Multiplier", "Ceiling"])
    await expect(paytable).to_contain_text(f"at most {shown('5 000')}× the stake")
    await expect(paytable.locator(".lines li")).to_have_text([str(line) for line in range(1, 21)])
    await tab.page.clock.resume()
    assert await tab.accessibility_faults() == []
    assert await tab.page.evaluate("localStorage.length") == 0
