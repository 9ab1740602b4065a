"""A round of each game that has moves. Amounts are the reference figures of the rules."""

import re

from playwright.async_api import expect

from tests.browser.tab import COIN, Relay, shown


async def test_pattern_is_played_banked_and_lost(visit):
    tab = await visit()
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
    await expect(tab.say).to_have_text("You won 1.927356 (1.92×)")
    await expect(tab.balance).to_have_text(shown("1 000.927356"))
    labels = await tab.cells.evaluate_all("(cells) => cells.map((cell) => cell.ariaLabel)")
    assert [cell for cell, label in enumerate(labels) if label.endswith(": mine")] == mines

    await tab.panel("History")
    await expect(tab.figure("Your RTP")).to_have_text("192.7%")
    await expect(tab.figure("Exact RTP")).to_have_text("96.00%")
    await expect(tab.figure("Luck explains")).to_have_text(re.compile(r"0–3\d\d%"))

    await tab.pick((await tab.start_safely())[0])
    await expect(tab.say).to_have_text("A mine. You lost 1.00.")
    await expect(tab.page.locator(".cell.covered")).to_have_count(0)
    await expect(tab.page.locator("#stake")).to_be_enabled()


async def test_cells_that_cannot_be_picked_say_why(visit):
    tab = await visit()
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
        await expect(tab.say).to_contain_text(why)
        await tab.press("Bank")


async def test_classic_takes_coins_times_a_value_and_shows_the_next_prize(visit):
    tab = await visit("/#classic")
    for typed, note in (
        ("1,5", "Stake: 1.50"),
        (" 1 000 ", shown("Stake:") + " " + shown("1 000.00")),
        ("２", "Stake: 2.00"),
        ("1,000", "1,000 can be read two ways: leave out the comma."),
        ("-1", "Type a number, such as 2 or 1.50."),
        ("0.001", "0.01 to " + shown("10 000") + " coins, in steps of 0.01."),
    ):
        await tab.page.fill("#stake", typed)
        await expect(tab.page.locator("#stake-note")).to_have_text(note)
    await expect(tab.button("Check the stake")).to_be_disabled()

    await tab.page.fill("#stake", "8")
    await tab.page.select_option("#coin", label="0.25")
    await tab.panel("Odds")
    await expect(tab.page.locator("#way")).to_contain_text(
        "13 mines, reveal 1 cell and bank. That works in 48.0%"
    )
    await expect(tab.page.locator(".chart.prize rect")).to_have_count(22)
    await tab.press("Use 13 mines")
    # 2 × 0.995 × 25 ÷ 12, and then × 0.995 × 24 ÷ 11
    await expect(tab.figure("Next prize")).to_have_text("4.14")
    await tab.start_safely("classic", stake=2 * COIN, mines=13)
    await tab.pick(0)
    await expect(tab.figure("Next prize")).to_have_text("9.00")
    await tab.press("Bank 4.145833")
    await expect(tab.balance).to_have_text(shown("1 002.145833"))


async def test_ladder_is_climbed_through_rain(visit):
    tab = await visit("/#ladder")
    await expect(tab.page.locator(".ladder li")).to_have_count(12)

    def rains_on_the_second_step(round):
        for rung in ((1, 0), (2, 10), (3, 10)):
            round.play(0)
            if round.state != (*rung, "resting"):
                return False
        return True

    await tab.rig("ladder", rains_on_the_second_step)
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


async def test_double_clicks_held_keys_and_slow_replies_make_one_move(visit):
    relay = Relay()
    tab = await visit("/#ladder", relay=relay)

    def climbs_far(round):
        while round.is_open and len(round.moves) < 6:
            round.play(0)
        return round.is_open

    await tab.rig("ladder", climbs_far)
    # The second click of a double click, after the first was answered: Start has become Climb.
    await tab.press("Start")
    await tab.page.mouse.down(click_count=2)
    await tab.page.mouse.up(click_count=2)

    await tab.page.keyboard.down("Enter")
    await expect(tab.button("Bank")).to_be_enabled()
    await tab.page.keyboard.down("Enter")
    await tab.page.keyboard.up("Enter")
    await tab.settled()

    relay.hold()
    for name in ("Climb", "Climb", "Bank"):
        await tab.button(name).click()
    relay.release()
    await tab.settled()
    assert [op for op in relay.sent if op in ("start", "reveal", "bank")] == ["start", "reveal", "reveal"]


async def test_a_round_is_played_by_keyboard_and_muted_midway(visit):
    count_notes = "window.notes = 0; OscillatorNode.prototype.stop = () => window.notes++"
    tab = await visit(script=count_notes)
    await tab.rig("pattern", lambda round: not {5, 6} & set(round.disclosed()["mines"]))
    await tab.page.focus("#hints")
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
