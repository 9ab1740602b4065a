"""A page as a player uses it, and what a test may know that the player doesn't."""

import asyncio
import json
import re
from pathlib import Path

from playwright.async_api import expect

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant

COIN = 1_000_000
ROOT = Path(__file__).parents[2]


class Tab:
    def __init__(self, page, seeds):
        self.page = page
        self.seeds = seeds
        self.cells = page.locator("#field .cell")
        self.say = page.locator("#say")
        self.notice = page.locator("#notice")
        self.balance = page.locator("#balance")

    def button(self, name):
        return self.page.get_by_role("button", name=re.compile(f"^{name}")).first

    def figure(self, name):
        return self.page.locator(f"dt:text-is('{name}') + dd")

    async def press(self, name):
        await self.button(name).click()
        await self.settled()

    async def pick(self, cell):
        await self.cells.nth(cell).click()
        await self.settled()

    async def settled(self):
        await expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    async def go(self, place):
        link = self.page.locator(f"#nav a[href='#{place}']")
        await link.click()
        await expect(link).to_have_attribute("aria-current", "page")

    async def panel(self, name):
        await self.page.get_by_role("tab", name=name).click()

    async def rename(self, name):
        await self.press("Name and wallet")
        await self.page.fill("#name", name)
        await self.press("Save")
        await expect(self.page.locator("#wallet-note")).to_have_text("Saved.")
        await self.press("Close")

    async def token(self):
        return await self.page.input_value("#token")

    async def server_seed(self):
        return self.seeds.committed[await self.page.text_content("#commitment")]

    async def type_seed(self, seed):
        await self.panel("Fairness")
        await self.page.fill("#seed", seed)

    async def rig(self, game, wanted, stake=COIN, **options):
        """Type a client seed whose round is as `wanted`, and return that round, not yet played."""
        server_seed, rules = await self.server_seed(), Variant(SHIPPED[game]).rules(options, stake)
        seed = next(s for s in map(str, range(100_000)) if wanted(Round(rules, words(server_seed, s))))
        await self.type_seed(seed)
        return Round(rules, words(server_seed, seed))

    async def start_safely(self, game="pattern", safe=(0,), stake=COIN, **options):
        """Start a round in which these cells are safe, and return its mines."""
        round = await self.rig(game, lambda r: not set(safe) & set(r.disclosed()["mines"]), stake, **options)
        await self.press("Start")
        return round.disclosed()["mines"]

    async def verdict(self):
        """Verify the last round: the heading, and the checks that failed."""
        await self.press("Verify last round")
        await expect(self.page.locator("#proof")).to_be_visible()
        failed = await self.page.locator("#checks .fail").all_text_contents()
        heading = await self.page.text_content("#verdict")
        await self.press("Close")
        return heading, failed

    async def accessibility_faults(self):
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
        found = await self.page.evaluate(
            """async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
                .filter((v) => ["serious", "critical"].includes(v.impact))
                .flatMap((v) => v.nodes.map((node) => `${node.target}: ${node.failureSummary}`))"""
        )
        if await self.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append("the page scrolls sideways")
        return found


class Relay:
    """Stands between a page and the server, to change replies, hold them back or cut the line."""

    def __init__(self):
        self.sent = []
        self.change = lambda reply: None
        self._held = None

    def connect(self, page_side):
        self._page_side, self._server_side = page_side, page_side.connect_to_server()
        server_side = self._server_side

        def up(frame):
            self.sent.append(json.loads(frame)["op"])
            server_side.send(frame)

        def down(frame):
            reply = json.loads(frame)
            self.change(reply)
            if self._held is None:
                page_side.send(json.dumps(reply))
            else:
                self._held.append(reply)

        page_side.on_message(up)
        server_side.on_message(down)

    def hold(self):
        self._held = []

    def release(self):
        held, self._held = self._held, None
        for reply in held:
            self._page_side.send(json.dumps(reply))

    async def cut(self):
        await asyncio.gather(self._server_side.close(), self._page_side.close(code=4999))


def shown(text):
    """An amount as the page groups it."""
    return text.replace(" ", "\u202f")
