"""WebKit, the engine of Safari. This speaks WebDriver to the system's WebKitGTK."""

import asyncio
import http.client
import json
import os
import socket
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

import pytest

from tests.browser import browsers
from tests.server.wire import eventually

NOTE_ERRORS = (
    "window.errors = []; onerror = onunhandledrejection = (error) => errors.push(error.reason ?? error)"
)


class WebKit:
    def __init__(self, port):
        self.port = port
        self.session = ""

    async def ask(self, path, method="POST", **body):
        def exchange():
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
            try:
                connection.request(
                    method, self.session + path, json.dumps(body) if method == "POST" else None
                )
                return (response := connection.getresponse()).status, json.load(response)["value"]
            finally:
                connection.close()

        status, value = await asyncio.to_thread(exchange)
        assert status == 200, value
        return value

    async def is_ready(self):
        with suppress(ConnectionError):
            return await self.ask("/status", "GET")

    async def open(self, url):
        await self.ask("/url", url=url)
        await self.evaluate(f"(() => {{ {NOTE_ERRORS} }})()")

    async def evaluate(self, expression):
        return await self.ask("/execute/sync", script=f"return {expression}", args=[])

    async def click(self, selector):
        [element] = (await self.ask("/element", using="css selector", value=selector)).values()
        await self.ask(f"/element/{element}/click")

    async def errors(self):
        return await self.evaluate("errors.map(String)")


@asynccontextmanager
async def _started(*command, **options):
    process = await asyncio.create_subprocess_exec(*command, stderr=DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        await process.wait()


@asynccontextmanager
async def running(profile):
    if not browsers.has_webkit():
        pytest.skip(browsers.NO_WEBKIT)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        browser = WebKit(spare.getsockname()[1])
    async with AsyncExitStack() as stack:
        screen = await stack.enter_async_context(_started("Xvfb", "-displayfd", "1", stdout=PIPE))
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": str(profile),
            "DISPLAY": f":{int(await screen.stdout.readline())}",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
        }
        await stack.enter_async_context(_started("WebKitWebDriver", f"--port={browser.port}", env=settings))
        await eventually(browser.is_ready)
        browser.session = f"/session/{(await browser.ask('/session', capabilities={}))['sessionId']}"
        stack.push_async_callback(browser.ask, "", "DELETE")
        yield browser
