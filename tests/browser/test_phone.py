"""At 360×640, a whole round needs no scrolling."""

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.tab import A_ROUND, COIN, PHONE, SIDEWAYS, in_browser_loop
from tests.server.wire import player

pytestmark = in_browser_loop


async def test_each_game_fits_and_a_notice_covers_none_of_it_and_leaves(visit):
    tab = await visit(frozen=True, **PHONE)
    assert await tab.out_of_view(*A_ROUND, ".primer", "#stake") == []
    await expect(tab.say.get_by_text("bank it before you hit a mine")).to_be_visible()
    await tab.go("cascade")
    assert await tab.out_of_view(*A_ROUND) == []
    await tab.go("ladder")
    assert await tab.out_of_view(*A_ROUND, ".ladder li") == []

    # 1 000 × 0.995³ × C(64, 3) ÷ C(10, 3) is six digits, and six more.
    await tab.go("classic")
    await tab.page.select_option("#options select", "64")
    await tab.page.fill("#options input", "64")
    await expect(tab.page.locator("#stake-note")).to_have_text("Mines is 1 to 63.")
    await expect(tab.button("Start Check the options")).to_be_disabled()
    await tab.page.fill("#options input", "54")
    await tab.page.fill("#stake", "1000")
    await tab.start_safely(draws.classic, safe=(0, 1, 2), cells=64, mines=54)
    for cell in range(3):
        await tab.pick(cell)
    await expect(tab.figure("Quote")).to_have_text("342\u202f017.9966")
    await tab.page.tap("#nav a[href='#ladder']")
    await expect(tab.notice).to_have_text("Finish your round first.")
    assert await tab.out_of_view(*A_ROUND, "#nav [aria-current]") == []
    assert (await tab.figure("Quote").locator(".fitted").bounding_box())["height"] < 30
    await tab.page.clock.fast_forward(7_000)
    await expect(tab.notice).to_be_empty()
    await tab.page.clock.resume()
    await tab.page.set_viewport_size(SIDEWAYS)
    assert await tab.out_of_view(*A_ROUND, "#stake") == []
    await tab.page.set_viewport_size(PHONE["viewport"])

    await tab.page.evaluate("document.documentElement.style.fontSize = '200%'")
    tabs = tab.page.locator(".tabs > *")
    assert (
        await tabs.evaluate_all(
            "(all) => all.filter((t) => t.scrollWidth > t.clientWidth).map((t) => t.text)"
        )
        == []
    )
    assert await tab.accessibility_faults() == []


async def test_a_full_table_fits(visit, server):
    tab = await visit("/#table=" + "W" * 32, color_scheme="dark", **PHONE)
    await expect(tab.page.locator("#seats li")).to_have_count(1)
    bots = [await player(server, name="M" * 32) for _ in range(7)]
    for bot in bots:
        await bot.ask("sit", table="W" * 32)
    await tab.start_safely(others=[""] * 7)
    for bot in bots:
        await bot.ask("enter", stake=COIN)
    await tab.pick(0)
    await expect(tab.figure("Next prize")).to_have_text("1.46–1.50")
    assert await tab.out_of_view(*A_ROUND, "#seats li", "#seconds", "#nav [aria-current]") == []
    assert await tab.accessibility_faults() == []
    await tab.page.set_viewport_size(SIDEWAYS)
    assert await tab.out_of_view(*A_ROUND, "#seats li", "#seconds") == []
    await tab.press("Leave table")
    await expect(tab.button("Sit down")).to_be_visible()
    await tab.go("ladder")
    await expect(tab.page.locator("#seats")).to_be_hidden()
