"""A real browser on a real server. Every test also fails on a script error, or a request to anyone else."""

from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

from tests.browser import chromium
from tests.browser.tab import Tab
from tests.conftest import RememberedSeeds

# Only so that a broken run ends: a busy machine must not fail a test.
PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def seeds():
    return RememberedSeeds("browser")


@pytest.fixture
async def server(make_server, seeds):
    return await make_server(seeds=seeds, turn_seconds=600)


@pytest.fixture
def requests():
    """The address of every request and WebSocket of every page."""
    return []


@pytest.fixture
async def visit(server, seeds, requests):
    """Opens a page in a browser of its own, or in another tab `beside` one. `relay` gets its WebSocket."""
    faults = []
    hosts = {urlsplit(server.http_url).netloc}

    def watch(page):
        page.on("websocket", lambda socket: requests.append(socket.url))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium.find(), args=chromium.FLAGS)

        async def visit(path="/", *, beside=None, relay=None, script=None, at=server, **device):
            if beside:
                context = beside.page.context
            else:
                context = await browser.new_context(**{"reduced_motion": "reduce", **device})
                context.set_default_timeout(PATIENCE_MS)
                context.on("request", lambda request: requests.append(request.url))
                context.on("page", watch)
            page = await context.new_page()
            if relay:
                await page.route_web_socket("**/ws", relay.connect)
            if script:
                await page.add_init_script(script)
            hosts.add(urlsplit(at.http_url).netloc)
            await page.goto(at.http_url + path)
            await expect(page.locator("#readouts dd, #table-game option, .notice").first).to_be_attached()
            return Tab(page, seeds)

        yield visit
        await browser.close()
    assert faults == []
    assert {urlsplit(url.removeprefix("blob:")).netloc for url in requests} <= hosts
