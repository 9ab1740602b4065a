"""A round of each game that has moves. Amounts are the reference figures of the rules."""

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.tab import COUNT_NOTES, in_browser_loop, shown

pytestmark = in_browser_loop


async def test_pattern_is_banked_and_lost_and_cells_that_cannot_be_picked_say_why(visit):
    tab = await visit()
    for words in ("bank it before you hit a mine", "No 2×2 square", "chance of being safe", "A fingerprint"):
        await expect(tab.page.locator("#play").get_by_text(words).first).to_be_in_viewport()
    await expect(tab.figure("Boards possible")).to_have_text("524")
    mines = await tab.start_safely(safe=(0, 1, 2))
    await expect(tab.balance).to_have_text("999.00")
    for locked in (tab.page.locator("#stake"), tab.page.locator("#options select"), tab.button("Bank")):
        await expect(locked).to_be_disabled()
    await expect(tab.cells.first).to_have_text("81% 1.19")

    await tab.pick(0)
    await expect(tab.figure("Boards possible")).to_have_text("422")
    await expect(tab.button("Bank")).to_have_text("Bank 1.192037")
    await tab.pick(1)
    await tab.pick(2)
    await expect(tab.figure("Boards possible")).to_have_text("261")
    await tab.press("Bank")
    await expect(tab.say).to_have_text("You won 1.927356 (1.92×).")
    await expect(tab.balance).to_have_text(shown("1 000.927356"))
    labels = await tab.cells.evaluate_all("(cells) => cells.map((cell) => cell.ariaLabel)")
    assert [cell for cell, label in enumerate(labels) if label.endswith(": mine")] == mines

    await tab.panel("History")
    await expect(tab.figure("Your RTP")).to_have_text("192.7%")
    await expect(tab.page.locator("#luck")).to_contain_text("Too few rounds to tell")

    await tab.pick((await tab.start_safely())[0])
    await expect(tab.say).to_have_text("A mine. You lost 1.00.")
    await expect(tab.page.locator(".cell.covered")).to_have_count(0)
    await expect(tab.page.locator("#stake")).to_be_enabled()

    for mines, path, label, why in (
        (12, [0], "Certain mine", "a mine on every board"),
        (5, [0, 1, 2, 3, 4, 5, 6, 8], "Over the cap", "past the game’s cap"),
    ):
        await tab.page.select_option("#options select", str(mines))
        await tab.start_safely(safe=path, mines=mines)
        for cell in path:
            await tab.pick(cell)
        barred = tab.cells.filter(has_text=label).first
        await expect(barred).to_be_disabled()
        await barred.click(force=True)
        await expect(tab.notice).to_contain_text(why)
        await tab.press("Bank")


async def test_stakes_are_typed_and_classic_and_ladder_played(visit):
    tab = await visit("/#classic")
    await a_stake_is_read_as_it_was_meant_or_not_at_all(tab)
    await ladder_is_climbed_through_rain(tab)
    await classic_has_odds_that_follow_the_stake_and_the_round(tab)


async def a_stake_is_read_as_it_was_meant_or_not_at_all(tab):
    limits = f"A stake is 0.01 to {shown('10 000')}, in steps of 0.01."
    await tab.page.select_option("#coin", label="0.25")
    for typed, note in (
        ("1,6", "1.60 × 0.25 makes 0.40."),
        (" 1 000 ", f"{shown('1 000')} × 0.25 makes 250.00."),
        ("２", "2 × 0.25 makes 0.50."),
        ("1,000", "1,000 can be read two ways: type 1000 or 1.00."),
        ("1.200", "1.200 can be read two ways: type 1200 or 1.20."),
        ("-1", "Type a number, such as 2."),
        ("1.5", f"1.50 × 0.25 makes 0.375. {limits}"),
    ):
        await tab.page.fill("#stake", typed)
        await expect(tab.page.locator("#stake-note")).to_have_text(note)
    await expect(tab.button("Start Check the stake")).to_be_disabled()

    await tab.go("pattern")
    for typed, button, scaled in (("12.5", "×2", "25"), ("30000", "½", "10000"), ("500", "½", "250")):
        await tab.page.fill("#stake", typed)
        await tab.button(button).click()
        await expect(tab.page.locator("#stake")).to_have_value(scaled)
    for typed, note in (
        ("1.250", "1.250 can be read two ways: type 1250."),
        ("lots", "Type a number, such as 2."),
    ):
        await tab.page.fill("#stake", typed)
        await expect(tab.page.locator("#stake-note")).to_have_text(note)
    await expect(tab.button("×2")).to_be_disabled()


async def classic_has_odds_that_follow_the_stake_and_the_round(tab):
    await tab.go("classic")
    await tab.page.select_option("#coin", label="1.00")
    way = tab.page.locator("#way")
    await tab.page.fill("#stake", "2")
    await tab.panel("Odds")
    await expect(way).to_contain_text("Choose 13 mines. Reveal any cell, and bank. That works in 48.0%")
    await expect(tab.page.locator(".chart.prize rect")).to_have_count(22)
    await tab.press("Use 13 mines")
    # 2 × 0.995 × 25 ÷ 12, and then × 0.995 × 24 ÷ 11
    await expect(tab.figure("Next prize")).to_have_text("4.14")
    labels = tab.page.locator(".chart.prize text")
    await expect(labels.filter(has_text=shown("100 000×"))).to_be_visible()
    assert await labels.evaluate_all(
        "(all) => all.map((t) => t.getBBox()).every(({x, y}) => x >= 0 && y >= 0)"
    )

    await tab.page.fill("#target", "1.1")
    await tab.start_safely(draws.classic, mines=13)
    await tab.pick(0)
    await expect(tab.figure("Next prize")).to_have_text("9.00")
    await tab.panel("Odds")
    await expect(way.get_by_role("button")).to_be_disabled()
    await tab.press("Bank 4.145833")
    await expect(tab.balance).to_have_text(shown("1 002.695833"))

    await tab.page.fill("#stake", "?")
    await expect(tab.page.locator("#charts")).to_have_text("The odds depend on the stake. Check it first.")
    await expect(way).to_be_hidden()

    # 0.01 × 0.995 × 25 ÷ 24 is a win, however small.
    await tab.page.fill("#stake", "0.01")
    await tab.page.select_option("#options select >> nth=1", "1")
    await tab.start_safely(draws.classic, mines=1)
    await tab.pick(0)
    await tab.press("Bank")
    await tab.panel("History")
    await expect(tab.page.locator("#rounds li").first).to_contain_text("won+0.000364")


async def ladder_is_climbed_through_rain(tab):
    await tab.go("ladder")
    await expect(tab.page.locator(".ladder li")).to_have_count(12)
    await tab.rig(draws.climbs("dry", "rain", "dry"))
    await tab.press("Start")
    await expect(tab.button("Bank")).to_be_disabled()
    await tab.press("Climb")
    await tab.press("Climb")
    await expect(tab.say).to_contain_text("Rain adds 0.10×")
    await tab.press("Climb")
    await expect(tab.page.locator(".ladder [aria-current]")).to_have_text("1.45× +0.101.55")
    await tab.press("Bank 1.55")
    await expect(tab.balance).to_have_text(shown("1 000.55"))
    assert await tab.verdict() == ("The proof holds", [])


async def test_a_round_is_played_by_keyboard_and_muted_midway(visit):
    tab = await visit(script=COUNT_NOTES)
    await tab.rig(lambda words: not {5, 6} & set(draws.pattern(words)))
    await tab.page.get_by_label("Show chance and prize").focus()
    for key in ("Tab", "Tab", "Enter"):
        await tab.page.keyboard.press(key)
    await expect(tab.cells.first).to_be_focused()
    for key in ("ArrowLeft", "ArrowDown", "ArrowRight", "Enter"):
        await tab.page.keyboard.press(key)
    await expect(tab.cells.nth(5)).to_have_accessible_name("Row 2, column 2: safe")
    notes = await tab.page.evaluate("notes")
    assert notes > 0

    await tab.press("Mute")
    await tab.pick(6)
    for key in ("Tab", "Tab", "Space"):
        await tab.page.keyboard.press(key)
    await expect(tab.say).to_contain_text("You won")
    assert await tab.page.evaluate("notes") == notes
    await tab.page.reload()
    await expect(tab.button("Mute")).to_have_attribute("aria-pressed", "true")
