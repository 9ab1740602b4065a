"""A page as a player uses it, and what a test may know that the player doesn't."""

import asyncio
import json
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.browser import draws
from tests.browser.profiles import PATIENCE_MS

COIN = 1_000_000
ROOT = Path(__file__).parents[2]
WEB = ROOT / "server/sapper_server/web"
PHONE = {"viewport": {"width": 360, "height": 640}}
SIDEWAYS = {"width": 640, "height": 360}
A_ROUND = ("#balance .fitted", "#readouts dd", "#field", "#say", ".actions button:not([hidden])")
HOLDS = ("The proof holds", [])
COUNT_NOTES = "window.notes = 0; OscillatorNode.prototype.stop = () => window.notes++"
SAMPLES = {one["title"]: one["round"] for one in json.loads((WEB / "cascade-samples.json").read_bytes())}

# One browser serves every test, so they all run in its loop.
in_browser_loop = pytest.mark.asyncio(loop_scope="session")


class Tab:
    def __init__(self, page, seeds):
        self.page = page
        self.seeds = seeds
        self.cells = page.locator("#field .cell")
        self.say = page.locator("#say")
        self.banner = page.locator("#banner")
        self.notice = page.locator("#notice")
        self.balance = page.locator("#balance")

    def button(self, name, **state):
        return self.page.get_by_role("button", name=re.compile(f"^{name}"), **state).first

    def figure(self, name):
        return self.page.locator(f".readouts dt:text-is('{name}') + dd")

    async def press(self, name):
        """Once it is shown and enabled. Where the pointer matters, use `click`, which costs far more."""
        await self._drive("press", "button", name)

    async def key(self, *keys):
        for key in keys:
            await self.look()
            await self.page.keyboard.press(key)
            await self.settled()

    async def look(self):
        await self._drive("look")

    async def pick(self, cell):
        await self._drive("press", f"#field .cell:nth-child({cell + 1})")

    async def settled(self):
        await self._drive("settled")

    async def _drive(self, step, *arguments):
        """Take a step of driver.js."""
        taken = self.page.evaluate("([step, ...rest]) => driver[step](...rest)", [step, *arguments])
        return await asyncio.wait_for(taken, PATIENCE_MS / 1000)

    async def reaches(self, state):
        await expect(self.page.locator("body")).to_have_attribute("data-state", state)

    async def go(self, place):
        link = f"#nav a[href='#{place}']"
        await self._drive("press", link, "", f"{link}[aria-current=page]")

    async def follow(self, address):
        await self.page.evaluate("(address) => { location.hash = address }", address)

    async def panel(self, name):
        await self._drive("press", "[role=tab]", name)

    async def rename(self, name):
        await self.press("Name and wallet")
        await self.page.fill("#name", name)
        await self.press("Save")
        await expect(self.page.locator("#wallet-note")).to_have_text("Saved.")
        await self.press("Close")

    async def token(self):
        return await self.page.evaluate("JSON.parse(localStorage['sapper.token'] ?? null)")

    async def server_seed(self):
        return self.seeds.committed[await self._drive("text", "#commitment")]

    async def use_seed(self, seed):
        await self._drive("type", "#seed:enabled", seed)

    async def rig(self, wanted, others=None):
        """Use a client seed whose words are as `wanted`, and return them. `others` are a table's."""
        server_seed = await self.server_seed()

        def words(seed):
            return draws.words(server_seed, seed if others is None else draws.table_seed([seed, *others]))

        seed = next(seed for seed in map(str, range(1_000_000)) if wanted(words(seed)))
        await self.use_seed(seed)
        return words(seed)

    async def start_safely(self, draw=draws.pattern, safe=(0,), others=None, **options):
        """Stake on a board where these cells are safe, and return its mines."""
        words = await self.rig(lambda words: not set(safe) & set(draw(words, **options)), others)
        await self.press("Start" if others is None else "Enter")
        return draw(words, **options)

    async def verdict(self, row=None):
        """Verify the last round, or that row of History: the heading, and the checks that failed."""
        await (self.press("Verify last round") if row is None else self._press_in_history(row, "Verify"))
        return tuple(await self._drive("verdict"))

    async def review(self, row):
        """Open that row of History on the review page."""
        async with self.page.context.expect_page() as opened:
            await self._press_in_history(row, "Review")
        page = await opened.value
        await page.wait_for_load_state()
        return Tab(page, self.seeds)

    async def _press_in_history(self, row, name):
        await self.panel("History")
        await self._drive("press", f"#rounds li:nth-child({row + 1}) button", name)

    async def out_of_view(self, *selectors):
        """With the page at its top: what is off the screen, covered, or spills out of its box."""
        return await self.page.evaluate(
            """(selectors) => selectors.flatMap((selector) => {
                scrollTo(0, 0);
                const nodes = [...document.querySelectorAll(selector)];
                return !nodes.length ? [`no ${selector}`] : nodes.filter((node) => {
                    const {left, right, top, bottom} = node.getBoundingClientRect();
                    const x = (left + right) / 2;
                    const seen = [top + 2, bottom - 2].map((y) => document.elementFromPoint(x, y));
                    return left < 0 || right > innerWidth || node.scrollWidth > node.clientWidth + 1
                        || !seen.every((there) => there && (node.contains(there) || there.contains(node)));
                }).map((node) => `${selector}: ${node.textContent}`);
            })""",
            selectors,
        )

    async def accessibility_faults(self, within="html", *, and_dark=False):
        """`and_dark` also checks the colours of the dark theme."""
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
        found = await self._axe(within)
        if and_dark:
            found += await self._axe(within, "dark", runOnly=["color-contrast"])
        return found

    async def _axe(self, within, theme="", **options):
        return await self.page.evaluate(
            """async ([within, theme, options]) => {
                const root = document.documentElement;
                Object.assign(root.dataset, {watched: "", theme});
                const {violations} = await axe.run(within, options);
                delete root.dataset.watched;
                root.dataset.theme = "";
                return violations
                    .filter((v) => ["serious", "critical"].includes(v.impact))
                    .flatMap((v) => v.nodes.map((node) => `${node.target}: ${node.failureSummary}`))
                    .concat(root.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []);
            }""",
            [within, theme, {"resultTypes": ["violations"], "preload": False, **options}],
        )


def holding(token):
    """A script that gives a browser this token, unless it has one."""
    return f"localStorage['sapper.token'] ??= {json.dumps(json.dumps(token))}"


def shown(text):
    """An amount as the page groups it."""
    return text.replace(" ", "\u202f")
