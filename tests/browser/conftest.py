"""A real browser on a real server. A script error, or a breach of the page's policy, fails any test."""

import hashlib

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests import conftest as everywhere
from tests.browser import browsers
from tests.browser.line import Line
from tests.browser.tab import Tab

# Only so that a broken run ends: a busy machine must not fail a test.
PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)
# Nobody watches or listens, so no pixel is filled and no sample mixed. Layout and hit tests are as ever.
UNWATCHED = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(":root:not([data-watched]) { opacity: 0 }");
    document.adoptedStyleSheets = [sheet];
    AudioContext = class extends AudioContext { resume() { return this.suspend() } };
}"""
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
async def browser():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browsers.chromium(), args=browsers.FLAGS)
        yield browser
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
async def visit(browser, server, seeds):
    """Opens a page in a profile of its own, or in a tab `beside` one, and waits `until` that state."""
    faults, contexts = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    async def visit(
        path="/", *, beside=None, relay=None, script=None, at=server, until="live", frozen=False, **device
    ):
        if beside:
            context = beside.page.context
        else:
            context = await browser.new_context(**{"reduced_motion": "reduce", **device})
            contexts.append(context)
            context.set_default_timeout(PATIENCE_MS)
            context.on("page", watch)
            await context.add_init_script(UNWATCHED)
            if frozen:
                # The page's clock then moves only when the test moves it.
                await context.clock.install(time=0)
                await context.clock.pause_at(3600)
        tab = Tab(await context.new_page(), seeds)
        if relay:
            await tab.page.route_web_socket("**/ws", relay.connect)
        if script:
            await tab.page.add_init_script(script)
        await tab.page.goto(at.http_url + path)
        ready = "#readouts dd" if path[1:2].isalpha() else f"[data-state={until}] #below:not([hidden])"
        await tab.page.wait_for_selector(ready, state="attached")
        return tab

    yield visit
    for context in contexts:
        await context.close()
    assert faults == []
