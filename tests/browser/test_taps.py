"""No stake by accident, and no tap lost."""

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import PHONE, in_browser_loop

pytestmark = in_browser_loop


async def drum(tab, name, counts):
    """Click on the spot where a button is now, as the clicks of a quick run that have these numbers."""
    await tab.button(name).hover()
    for count in counts:
        await tab.page.mouse.down(click_count=count)
        await tab.page.mouse.up(click_count=count)


async def test_no_tap_stakes_by_accident_or_is_lost(visit):
    relay = Relay()
    tab = await visit("/#ladder", relay=relay, frozen=True, **PHONE)
    await impatience_and_a_held_key_risk_nothing_more_and_bank_is_never_lost(tab, relay)
    relay.sent.clear()
    await steady_tapping_makes_every_move_and_never_a_stake(tab, relay)


async def steady_tapping_makes_every_move_and_never_a_stake(tab, relay):
    await tab.rig(draws.climbs(*["dry"] * 8, "slip"))
    await drum(tab, "Start", [1, 2, 3])
    await tab.settled()

    # All eight come before the first answer.
    relay.hold_at = "reveal"
    await drum(tab, "Climb", range(1, 9))
    relay.release()
    await expect(tab.page.locator(".ladder [aria-current] b")).to_have_text("4.10×")
    await drum(tab, "Climb", [1, 2, 3])
    await expect(tab.say).to_have_text("You slipped. You lost 1.00.")
    for _ in range(3):
        await tab.page.mouse.down()
        await tab.page.mouse.up()
    # A run of clicks that began on something else.
    await drum(tab, "Start", [2, 3])

    await tab.go("cascade")
    await tab.press("Spin")
    await drum(tab, "Skip", [1, 2, 1, 1])
    await expect(tab.button("Spin")).to_be_enabled()
    assert relay.moves() == ["start", *["reveal"] * 9, "start"]


async def impatience_and_a_held_key_risk_nothing_more_and_bank_is_never_lost(tab, relay):
    await tab.rig(draws.climbs(*["dry"] * 5))
    await tab.press("Start")
    await expect(tab.button("Climb")).to_be_focused()
    await tab.page.keyboard.down("Enter")
    await expect(tab.button("Bank")).to_be_enabled()
    await tab.page.keyboard.down("Enter")
    await tab.page.keyboard.up("Enter")
    await tab.settled()

    relay.hold_at = "reveal"
    for name in ("Climb", "Climb", "Climb", "Bank", "Climb"):
        await tab.button(name).click()
    await tab.page.clock.run_for(1_500)
    relay.release()
    await expect(tab.say).to_have_text("You won 1.25 (1.25×).")
    assert relay.moves() == ["start", "reveal", "reveal", "bank"]
