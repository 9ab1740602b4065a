"""Browser profiles that serve one test after another, since a new one costs more than most tests do."""

from collections import defaultdict
from pathlib import Path

# Only so that a broken run ends: a busy machine must not fail a test.
PATIENCE_MS = 45_000
# Once a tab, at each address: a reload keeps what was stored.
NEWCOMER = "if (location.host && !sessionStorage.known) { sessionStorage.known = true; localStorage.clear() }"


class Profiles:
    def __init__(self, browser):
        self._browser = browser
        # Playwright can't take its clock out of a profile again, so those that have one are kept apart.
        self._free = defaultdict(list)
        self._taken = []
        self._faults = []

    async def open(self, frozen, viewport=None, permissions=(), **media):
        """A page in a profile with nothing stored. If `frozen`, only the test moves its clock."""
        context = self._free[frozen].pop() if self._free[frozen] else await self._new()
        self._taken.append((frozen, context))
        if frozen:
            await context.clock.install(time=0)
            await context.clock.pause_at(3600)
        if permissions:
            await context.grant_permissions(permissions)
        page = await context.new_page()
        await page.add_init_script(NEWCOMER)
        if viewport:
            await page.set_viewport_size(viewport)
        if media:
            await page.emulate_media(**media)
        return page

    async def close_pages(self):
        """Returns their script errors and their breaches of the page's policy."""
        while self._taken:
            frozen, context = self._taken.pop()
            for page in context.pages[1:]:
                await page.close()
            await context.clear_permissions()
            await context.clear_cookies()
            self._free[frozen].append(context)
        faults, self._faults = self._faults, []
        return faults

    async def _new(self):
        context = await self._browser.new_context(reduced_motion="reduce", has_touch=True)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda thrown: self._faults.append(thrown.error.stack))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and self._faults.append(line.text)
        )
        # This blank page keeps the profile's process alive, with its fonts and its compiled scripts.
        await context.new_page()
        await context.add_init_script(path=Path(__file__).with_name("driver.js"))
        return context
