"""JavaScript that needs no browser."""

import asyncio
import json
import subprocess

from playwright._impl._driver import compute_driver_executable

from tests.browser.tab import WEB

# Playwright brings a Node.js that has WebSocket, so the tests need no recent one installed.
NODE = compute_driver_executable()[0]


async def run(*command, cwd=WEB, text=""):
    done = await asyncio.to_thread(
        subprocess.run, command, cwd=cwd, input=text, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def evaluate(body, given=None):
    """What this function body returns for `given`. It imports the page's modules by their paths."""
    script = f"""
        const given = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
        console.log(JSON.stringify(await (async () => {{ {body} }})()));"""
    return json.loads(await run(NODE, "--input-type=module", "--eval", script, text=json.dumps(given)))
