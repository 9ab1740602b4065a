"""A round in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi to the system's."""

import asyncio
import itertools
import json
import re
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.client import connect

from tests.browser import browsers, draws
from tests.browser.tab import in_browser_loop
from tests.server.wire import eventually

pytestmark = in_browser_loop
PREFERENCES = {
    # With no names and no proxy, it can reach nothing but the test's own server.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # It starts no process that the round doesn't need, and animates nothing.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "extensions.webextensions.remote": False,
    "browser.newtab.preload": False,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "ui.prefersReducedMotion": 1,
}


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.ids = itertools.count()
        self.errors = []

    async def ask(self, method, **params):
        id = next(self.ids)
        await self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(await self.socket.recv())).get("id") != id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def open(self, url):
        await self.ask("session.new", capabilities={})
        await self.ask("session.subscribe", events=["log.entryAdded"])
        self.context = (await self.ask("browsingContext.getTree"))["contexts"][0]["context"]
        await self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def evaluate(self, expression):
        target = {"context": self.context}
        done = await self.ask("script.evaluate", expression=expression, target=target, awaitPromise=True)
        return done["result"]

    async def text(self, selector):
        """Once there is any."""

        async def read():
            return (await self.evaluate(f"document.querySelector({selector!r})?.textContent")).get("value")

        return await eventually(read)

    async def click(self, selector):
        await self.text(selector)
        element = await self.evaluate(f"document.querySelector({selector!r})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        await self.ask("input.performActions", context=self.context, actions=[mouse])


@asynccontextmanager
async def running(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines), "utf-8")
    flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    process = await asyncio.create_subprocess_exec(program, *flags, stderr=asyncio.subprocess.PIPE)
    try:
        said = b""
        while not (address := re.search(rb"BiDi listening on (\S+)\n", said)):
            assert not process.stderr.at_eof(), said
            said += await process.stderr.readline()
        async with connect(f"{address[1].decode()}/session", proxy=None, ping_interval=None) as socket:
            yield Firefox(socket)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


async def test_a_round_is_played_and_verified_in_firefox(server, seeds, tmp_path):
    async with running(browsers.firefox() or pytest.skip(browsers.NO_FIREFOX), tmp_path) as firefox:
        await firefox.open(server.http_url)
        await firefox.text("#go[aria-disabled=false]")
        client_seed = (await firefox.evaluate("document.querySelector('#seed').value"))["value"]
        mines = draws.pattern(draws.words(seeds.committed[await firefox.text("#sealed")], client_seed))
        # The four corners pay alike, and three mines leave one of them.
        corner = next(cell for cell in (0, 3, 12, 15) if cell not in mines)
        await firefox.click("#go")
        await firefox.click(f".cell:nth-child({corner + 1})[aria-disabled=false]")
        await firefox.click(".bank[aria-disabled=false]")
        assert await firefox.text("#say.win") == "You won 1.192037 (1.19×)."
        assert await firefox.text("#balance") == "1\u202f000.192037"
        await firefox.click("#verify")
        assert await firefox.text("#verdict") == "The proof holds"
        shape = "[...document.querySelectorAll('.cell')].every((cell) => cell.offsetHeight > 50)"
        assert (await firefox.evaluate(shape))["value"]
        assert firefox.errors == []
