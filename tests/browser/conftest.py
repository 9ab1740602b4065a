"""A real browser on a real server. A script error, or a breach of the page's policy, fails any test."""

import hashlib

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests import conftest as everywhere
from tests.browser import browsers
from tests.browser.line import Line
from tests.browser.profiles import PATIENCE_MS, Profiles
from tests.browser.tab import Tab

expect.set_options(timeout=PATIENCE_MS)
fixture = pytest_asyncio.fixture(loop_scope="session")


class Seeds(everywhere.RememberedSeeds):
    """The server's next seed can be chosen, by setting `upcoming`."""

    upcoming = None

    def __call__(self):
        seed, self.upcoming = self.upcoming or super().__call__(), None
        self.committed[hashlib.sha256(seed.encode()).hexdigest()] = seed
        return seed


@pytest.fixture
def seeds():
    return Seeds("browser")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def profiles():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browsers.chromium(), args=browsers.FLAGS)
        yield Profiles(browser)
        await browser.close()


@fixture
async def make_server(redis_url):
    """The usual one, in the browser's loop."""
    async for make in everywhere.make_server.__wrapped__(redis_url):
        yield make


@fixture
async def server(make_server, seeds):
    return await make_server(seeds=seeds, turn_seconds=600)


@fixture
async def line(server):
    async with Line(server) as line:
        yield line


@fixture
async def visit(profiles, server, seeds):
    """Opens a page in a profile of its own, or in a tab `beside` one, and waits `until` that state."""

    async def visit(
        path="/", *, beside=None, relay=None, script=None, at=server, until="live", frozen=False, **device
    ):
        page = await (beside.page.context.new_page() if beside else profiles.open(frozen, **device))
        if relay:
            await page.route_web_socket("**/ws", relay.connect)
        if script:
            await page.add_init_script(script)
        await page.goto(at.http_url + path)
        ready = "#readouts dd" if path[1:2].isalpha() else f"[data-state={until}] #below:not([hidden])"
        await page.wait_for_selector(ready, state="attached")
        return Tab(page, seeds)

    yield visit
    assert await profiles.close_pages() == []
