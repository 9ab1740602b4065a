"""Towers, hilo and dice, on a phone and by keyboard. Amounts follow from their pages in the manual."""

from playwright.async_api import expect

from tests.browser.draws import drawing
from tests.browser.line import Relay
from tests.browser.tab import A_ROUND, COUNT_NOTES, HOLDS, PHONE, in_browser_loop, shown
from tests.server.wire import eventually

pytestmark = in_browser_loop


async def fits_and_was_heard(tab, *more):
    assert await tab.page.evaluate("[notes, notes = 0][0]") > 0
    assert await tab.out_of_view(*A_ROUND, "#stake", *more) == []
    assert await tab.accessibility_faults("#stage", and_dark=True) == []


async def test_each_is_played_verified_and_reviewed(visit):
    relay = Relay()
    tab = await visit(
        "/#dice", relay=relay, script=COUNT_NOTES, frozen=True, reduced_motion="no-preference", **PHONE
    )
    await tab.press("Over 50.00")
    await tab.page.get_by_role("slider").press("End")
    await tab.key("ArrowLeft")
    await expect(tab.figure("Prize")).to_have_text("49.50")
    await tab.rig(drawing(10_001, range(9801, 10_001)))
    await tab.press("Roll")
    await expect(tab.say).to_have_text("Rolling…")
    await expect(tab.balance).to_have_text("999.00")
    await tab.page.clock.resume()
    await tab.page.emulate_media(reduced_motion="reduce")
    await expect(tab.balance).to_have_text(shown("1 048.50495"))
    await expect(tab.button("Under 2.00")).to_be_enabled()
    await fits_and_was_heard(tab, ".track input", ".sides button")

    # Until a game's own odds have come, there are none.
    await tab.panel("Odds")
    await expect(tab.page.locator("#charts .prizes tr").nth(1)).to_have_text("49.50×49.502.0%")
    relay.hold_at = "guide"
    await tab.go("towers")
    assert await tab.page.text_content("#charts") == "Working it out…"
    await eventually(lambda: relay.hold_at is None)
    relay.release()
    await tab.panel("Rules")
    await tab.rig(drawing(3, 1, 2, 0, 1))
    await tab.press("Start")
    await tab.key("1", "ArrowRight", "Enter")
    await expect(tab.button("Floor 3, door 2")).to_be_focused()
    await expect(tab.button("Floor 2, door 3")).to_have_accessible_name("Floor 2, door 3: the trap")
    await expect(tab.button("Bank")).to_have_text("Bank 2.205")
    await fits_and_was_heard(tab, ".faced button")
    # A second press that comes before the answer opens nothing on the floor above.
    relay.hold_at = "move"
    await tab.look()
    for key in "31":
        await tab.page.keyboard.press(key)
    relay.release()
    await expect(tab.button("Bank")).to_have_text("Bank 3.3075")
    await tab.look()
    await tab.button("Floor 4, door 2").tap()
    await expect(tab.say).to_have_text("A trap. You lost 1.00.")

    # The seven of diamonds, then the jack of clubs.
    await tab.go("hilo")
    await tab.rig(drawing(52, 20, 39))
    await tab.press("Start")
    await expect(tab.page.locator(".guesses button")).to_have_text(["Higher 54% · 1.83", "Lower 38% · 2.57"])
    await tab.key("h")
    await expect(tab.say).to_have_text("The jack of clubs is higher. Guess again, or bank.")
    await fits_and_was_heard(tab, ".guesses button", ".playing", ".choose > small")
    await tab.press("Bank 1.838571")

    assert [await tab.verdict(row) for row in range(3)] == [HOLDS] * 3
    await expect(tab.page.locator("#rounds li").last).to_contain_text("Dice · chance 2 · side over")
    review = await tab.review(row=0)
    await expect(review.say).to_have_text("The 7 of diamonds.")
    await review.press("Step")
    await expect(review.say).to_have_text("The jack of clubs is higher. You won 1.838571 (1.83×).")
