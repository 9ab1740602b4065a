"""The slot and its review page. The tests hold the page's clock, so no frame passes unseen."""

from playwright.async_api import expect

from tests.browser.tab import COIN, shown

LAND_MS, WIN_MS = 750, 1100


async def stop_the_clock(tab):
    await tab.page.clock.install(time=0)
    await tab.page.clock.pause_at(3600)


def coins(micros):
    return shown(f"{micros / COIN:,.2f}".replace(",", " "))


async def test_a_reload_picks_the_showing_up_where_it_was(visit):
    tab = await visit("/#cascade", reduced_motion="no-preference")

    def chains_into_free_sequences(round):
        stages = round.disclosed()["stages"]
        return stages[-1]["sequence"] and stages[0]["wins"] and stages[1]["wins"] and not stages[0]["awarded"]

    round = await tab.rig("cascade", lambda r: chains_into_free_sequences(r) and r.payout > COIN)
    first, second, *_ = round.disclosed()["stages"]
    await stop_the_clock(tab)
    await tab.page.evaluate("window.falls = 0; Element.prototype.animate = () => falls++; null")
    await tab.press("Spin")
    await expect(tab.balance).to_have_text("999.00")
    assert await tab.page.evaluate("falls") == 15

    await tab.page.clock.run_for(LAND_MS)
    await expect(tab.page.locator(".reels .lit")).to_have_count(len(first["removed"]))
    await expect(tab.page.locator(".reels polyline")).to_have_count(len(first["wins"]))
    await tab.page.clock.run_for(WIN_MS + LAND_MS)
    so_far = first["payout"] + second["payout"]
    for _ in range(2):
        await expect(tab.page.locator(".multipliers [aria-current]")).to_have_text("×2")
        await expect(tab.figure("Paid so far")).to_have_text(coins(so_far))
        await expect(tab.balance).to_have_text(coins(999 * COIN + so_far))
        await tab.page.reload()

    await expect(tab.button("Skip")).to_be_visible()
    await tab.page.clock.run_for(600_000)
    await expect(tab.figure("Sequence")).to_have_text("Free 8 of 8")
    await expect(tab.say).to_contain_text(f"You won {coins(round.payout)}")
    await expect(tab.balance).to_have_text(coins(999 * COIN + round.payout))


async def test_a_small_win_is_not_celebrated_and_is_reviewed_without_the_wallet(visit):
    tab = await visit("/#cascade", script="Element.prototype.animate = () => { throw Error('it moved') }")
    round = await tab.rig("cascade", lambda round: 0 < round.payout < COIN)
    await stop_the_clock(tab)
    await tab.press("Spin")
    await tab.press("Skip")
    returned = f"Returned {coins(round.payout)} of your 1.00 stake."
    await expect(tab.say).to_have_text(returned)
    await expect(tab.say).not_to_contain_class("win")

    await tab.panel("History")
    await expect(tab.figure("Estimated RTP")).to_have_text("96.91%")
    await expect(tab.page.get_by_text("Exact RTP")).to_have_count(0)
    async with tab.page.context.expect_page() as opened:
        await tab.press("Review")
    review = await opened.value
    await expect(review.locator("#own [aria-pressed=true]")).to_be_visible()
    await review.get_by_role("button", name="Replay").click()
    await review.clock.run_for(60_000)
    await expect(review.locator("#say")).to_have_text(returned)
    await expect(tab.notice).to_be_empty()
    await expect(tab.button("Spin")).to_be_enabled()


async def test_saved_outcomes_pause_step_and_replay(visit):
    tab = await visit("/review")
    await stop_the_clock(tab)
    await expect(tab.page.locator("#samples button")).to_have_count(6)
    await tab.press("A win under the stake")
    await expect(tab.page.locator("#title")).to_have_text(
        "A win under the stake · a saved outcome, not typical"
    )
    await tab.press("Step")
    await expect(tab.say).to_have_text("1 line of flag at ×1: 0.10")
    await tab.press("Back")
    await expect(tab.figure("Paid so far")).to_have_text("0.00")
    await tab.press("Play")
    await tab.press("Pause")
    await tab.page.clock.run_for(60_000)
    await expect(tab.say).to_have_text("1 line of flag at ×1: 0.10")
    await tab.press("Replay")
    await tab.page.clock.run_for(60_000)
    await expect(tab.say).to_have_text("Returned 0.10 of your 1.00 stake.")
    assert await tab.page.evaluate("localStorage.length") == 0
