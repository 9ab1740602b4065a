"""A round in each of the other two engines."""

import pytest

from tests.browser import draws, firefox, webkit
from tests.browser.tab import in_browser_loop
from tests.server.wire import eventually

pytestmark = in_browser_loop


@pytest.mark.parametrize("engine", [firefox, webkit], ids=["firefox", "webkit"])
async def test_a_round_is_played_and_verified(engine, server, seeds, tmp_path):
    async with engine.running(tmp_path) as browser:

        async def text(selector):
            """Once there is any."""
            return await eventually(
                lambda: browser.evaluate(f"document.querySelector({selector!r})?.textContent")
            )

        async def click(selector):
            await text(selector)
            await browser.click(selector)

        await browser.open(server.http_url)
        await text("#go[aria-disabled=false]")
        client_seed = await browser.evaluate("document.querySelector('#seed').value")
        mines = draws.pattern(draws.words(seeds.committed[await text("#sealed")], client_seed))
        # The four corners pay alike, and three mines leave one of them.
        corner = next(cell for cell in (0, 3, 12, 15) if cell not in mines)
        await click("#go")
        await click(f".cell:nth-child({corner + 1})[aria-disabled=false]")
        await click(".bank[aria-disabled=false]")
        assert await text("#say.win") == "You won 1.192037 (1.19×)."
        assert await text("#balance") == "1\u202f000.192037"
        await click("#verify")
        assert await text("#verdict") == "The proof holds"
        cells = "[...document.querySelectorAll('.cell')]"
        assert await browser.evaluate(f"{cells}.every((cell) => cell.offsetHeight > 50)")
        assert await browser.errors() == []
