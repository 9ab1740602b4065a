"""The token, the name and the history that go with a wallet."""

import re

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.tab import A_ROUND, COIN, PHONE, holding, in_browser_loop, shown
from tests.server.wire import eventually, player

pytestmark = in_browser_loop


async def test_a_token_is_replaced_only_after_a_yes_and_can_be_had_back(visit, server):
    tab = await visit(permissions=["clipboard-read", "clipboard-write"])
    note, own, other = tab.page.locator("#wallet-note"), await tab.token(), await player(server, name="Bo")
    await tab.pick((await tab.start_safely())[0])
    await tab.panel("History")
    traces = tab.page.locator("#rounds li, .recent li, #verify:visible")
    await expect(traces).to_have_count(3)

    await tab.press("Name and wallet")
    await tab.page.focus("#token")
    await tab.page.keyboard.press("ControlOrMeta+c")
    assert await tab.page.evaluate("navigator.clipboard.readText()") == own
    await expect(tab.page.locator("#token")).to_have_value(re.compile("^•+$"))
    await tab.press("Show$")
    await expect(tab.page.locator("#token")).to_have_value(own)
    for name, fault in (("\u200b\u3164", "that can be seen"), ("a\u202eb", "control characters")):
        await tab.page.fill("#name", name)
        await tab.press("Save")
        await expect(note).to_contain_text(fault)

    async def use(token, answer):
        await tab.page.fill("#other-token", token)
        await tab.press("Use")
        await tab.press(answer)

    await use(other.token, "Cancel")
    await use("0" * 48, "Yes")
    await expect(note).to_have_text("This server has no wallet with that token.")
    assert await tab.token() == own
    await use(f" {other.token} ", "Yes")
    await expect(tab.balance).to_have_text(shown("1 000.00"))
    await expect(traces).to_have_count(0)
    assert await tab.token() == other.token

    former = tab.page.locator("#former bdi")
    await expect(former).to_have_text(["Guest · 999.00 coins"])
    await tab.press("Switch back")
    await tab.press("Yes")
    await expect(tab.balance).to_have_text("999.00")
    await expect(former).to_have_text([f"Bo · {shown('1 000.00')} coins"])

    # Safari erases what scripts stored, after a week without a visit.
    async def backed_up():
        return "Bo ·" in await tab.page.evaluate("fetch('wallet/keys').then((answer) => answer.text())")

    await eventually(backed_up)
    await tab.page.evaluate("localStorage.clear()")
    await tab.page.reload()
    await expect(tab.balance).to_have_text("999.00")
    await tab.press("Name and wallet")
    await expect(former).to_have_text([f"Bo · {shown('1 000.00')} coins"])
    await tab.press("Close")

    # Another tab's switch is told, and this one keeps its wallet when it connects again.
    second = await visit(beside=tab, until="replaced")
    for name in ("Name and wallet", "Switch back", "Yes"):
        await second.press(name)
    await expect(tab.notice).to_contain_text("Another tab has switched wallets.")
    await tab.page.evaluate("dispatchEvent(new Event('online'))")
    await expect(tab.notice).to_be_empty()
    await tab.reaches("live")
    await expect(tab.balance).to_have_text("999.00")


async def test_an_unknown_token_is_kept_a_new_wallet_refills_and_no_token_is_not_copied(visit, make_server):
    tab = await visit(script=holding("from another server"), until="offline")
    await expect(tab.banner).to_contain_text("This server doesn’t know your wallet.")
    for name in ("Choose a wallet", "Open a new wallet", "Yes"):
        assert await tab.token() == "from another server"
        await tab.press(name)
    await expect(tab.balance).to_have_text(shown("1 000.00"))
    await expect(tab.page.locator("#former")).to_contain_text("Token from…")
    await tab.press("Close")
    await refill_is_offered_only_when_allowed_and_keeps_the_carry(tab)

    tab = await visit(at=await make_server(limits={"wallets": 1}), until="offline")
    await expect(tab.banner).to_contain_text("no room for a new wallet")
    await tab.press("Name and wallet")
    await expect(tab.button("Copy$")).to_be_disabled()


async def refill_is_offered_only_when_allowed_and_keeps_the_carry(tab):
    await tab.go("classic")
    refill = tab.page.locator("#refill")
    await expect(refill).to_be_hidden()
    await tab.page.fill("#stake", "992,75")
    mines = await tab.start_safely(draws.classic)
    await expect(tab.balance).to_have_text("7.25")
    await expect(refill).to_be_hidden()
    await tab.pick(mines[0])
    await expect(tab.button("Start Too few coins")).to_be_disabled()
    await tab.page.set_viewport_size(PHONE["viewport"])
    assert await tab.out_of_view(*A_ROUND, "#say > span") == []
    await tab.press("Refill")
    await expect(tab.balance).to_have_text(shown("1 000.25"))
    await expect(refill).to_be_hidden()


async def test_history_is_read_page_by_page_and_then_only_what_is_new(visit, server):
    wire = await player(server)
    for _ in range(3):
        await wire.frame([{"op": "start", "game": "dice", "stake": COIN, "options": {"chance": 98}}] * 50)
    paid = (await wire.ask("balance"))["balance"] - 850 * COIN
    await wire.socket.close()
    tab = await visit("/#dice", script=holding(wire.token))
    await tab.panel("History")
    await expect(tab.figure("Your RTP")).to_have_text(f"{paid / (150 * COIN):.1%}")
    await expect(tab.page.locator("#kept")).to_contain_text(f"keeps your last {shown('1 000')} or so")
    # The prize is 1.0103×, so no luck can return more.
    await expect(tab.figure("Luck explains")).to_have_text("96–101%")
    await expect(tab.page.locator("#luck")).to_contain_text("That is ordinary luck.")
    await tab.press("Roll")
    await expect(tab.page.locator("#luck")).to_contain_text("over 151 dice rounds")
    await tab.press("Show more")
    await expect(tab.page.locator("#rounds li")).to_have_count(40)


async def test_history_counts_what_was_dropped_and_calls_exact_only_what_is(visit, make_server):
    server = await make_server(limits={"ledger_entries": 8})
    wire = await player(server)
    for _ in range(30):
        await wire.frame([{"op": "start", "game": "classic", "stake": COIN}, {"op": "bank"}])
    await wire.start("pattern")
    await wire.socket.close()
    tab = await visit(at=server, script=holding(wire.token))
    await tab.panel("History")
    await expect(tab.figure("Your RTP")).to_have_text("0.0%")
    await expect(tab.figure("Exact RTP")).to_have_text("96.00%")
    await expect(tab.figure("Luck explains")).to_have_count(0)
    kept, dropped = map(int, re.findall(r"\d+", await tab.page.text_content("#kept")))
    assert (kept + dropped, dropped > 0) == (31, True)
    await tab.go("classic")
    await expect(tab.figure("RTP of each reveal")).to_have_text("99.50%")
    await expect(tab.figure("Exact RTP")).to_have_count(0)
