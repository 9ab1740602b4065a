"""No stake by accident, and no tap lost."""

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.line import Relay
from tests.browser.tab import PHONE, in_browser_loop
from tests.server.wire import eventually

pytestmark = in_browser_loop


async def drum(tab, name, counts):
    """Click on the spot where a button is now, as the clicks of a quick run that have these numbers."""
    await tab.button(name).hover()
    for count in counts:
        await tab.page.mouse.down(click_count=count)
        await tab.page.mouse.up(click_count=count)


async def test_no_tap_stakes_by_accident_or_lands_on_what_was_not_seen(visit):
    relay = Relay()
    tab = await visit("/#hilo", relay=relay, frozen=True, **PHONE)
    for check in (
        a_double_tap_guesses_once,
        a_held_key_and_impatience_risk_nothing_more_and_bank_is_never_lost,
        quick_taps_on_a_board_are_all_played,
        drumming_never_stakes,
    ):
        relay.requests.clear()
        await check(tab, relay)


async def a_double_tap_guesses_once(tab, relay):
    await tab.rig(draws.drawing(52, range(20), range(24, 44)))
    await tab.page.press("#stake", "Enter")
    await expect(tab.button("Higher")).to_be_enabled()
    await tab.look()
    await tab.button("Higher").tap()
    await expect(tab.button("Bank")).to_be_enabled()
    await tab.page.clock.run_for(130)
    await tab.button("Higher").tap()
    await tab.press("Bank")
    assert relay.moves() == ["start", "move", "bank"]


async def a_held_key_and_impatience_risk_nothing_more_and_bank_is_never_lost(tab, relay):
    await tab.go("ladder")
    await tab.rig(draws.climbs(*["dry"] * 3))
    # A click that came after the answer would take the focus back.
    relay.hold_at = "start"
    await drum(tab, "Start", [1, 2, 3])
    await eventually(lambda: relay.sent("start"))
    relay.release()
    await expect(tab.button("Climb")).to_be_focused()
    for _ in range(2):
        await tab.look()
        await tab.page.keyboard.down("Enter")
        await expect(tab.button("Bank")).to_be_enabled()
    await tab.page.keyboard.up("Enter")

    relay.hold_at = "move"
    for name in ("Climb", "Climb", "Bank", "Climb"):
        await tab.button(name).click()
    await tab.page.clock.run_for(1_500)
    relay.release()
    await expect(tab.say).to_have_text("You won 1.25 (1.25×).")
    assert relay.moves() == ["start", "move", "move", "bank"]


async def quick_taps_on_a_board_are_all_played(tab, relay):
    await tab.go("classic")
    await tab.start_safely(draws.classic, safe=(0, 1, 2))
    relay.hold_at = "move"
    for cell in (0, 1, 1, 2):
        await tab.cells.nth(cell).tap()
    relay.release()
    await expect(tab.page.locator(".cell.safe")).to_have_count(3)
    await tab.press("Bank")
    assert [request["move"] for request in relay.sent("move")] == [0, 1, 2]


async def drumming_never_stakes(tab, relay):
    # A run of clicks that began on something else.
    await drum(tab, "Start", [2, 3])
    await tab.go("cascade")
    await tab.press("Spin")
    await drum(tab, "Skip", [1, 2, 1, 1])
    await expect(tab.button("Spin")).to_be_enabled()
    assert relay.moves() == ["start"]
