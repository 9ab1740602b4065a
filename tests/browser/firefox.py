"""Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi to the system's."""

import asyncio
import itertools
import json
import re
from contextlib import asynccontextmanager

import pytest
from websockets.asyncio.client import connect

from tests.browser import browsers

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
        self._errors = []

    async def ask(self, method, **params):
        id = next(self.ids)
        await self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (message := json.loads(await self.socket.recv())).get("id") != id:
            if message["params"]["level"] == "error":
                self._errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def open(self, url):
        await self.ask("session.new", capabilities={})
        await self.ask("session.subscribe", events=["log.entryAdded"])
        self.context = (await self.ask("browsingContext.getTree"))["contexts"][0]["context"]
        await self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def evaluate(self, expression):
        return (await self._evaluate(expression)).get("value")

    async def _evaluate(self, expression):
        target = {"context": self.context}
        done = await self.ask("script.evaluate", expression=expression, target=target, awaitPromise=True)
        return done["result"]

    async def click(self, selector):
        element = await self._evaluate(f"document.querySelector({selector!r})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        await self.ask("input.performActions", context=self.context, actions=[mouse])

    async def errors(self):
        return self._errors


@asynccontextmanager
async def running(profile):
    program = browsers.firefox() or pytest.skip(browsers.NO_FIREFOX)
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
