"""`make deploy-check`: each file of deploy/ under its own tool. It needs Linux."""

import asyncio
import json
import re
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.async_api import async_playwright, expect
from websockets.exceptions import InvalidStatus

from sapper_server.transport.wallet_cookie import MOST_BYTES
from tests.browser import browsers
from tests.chaos.redis_process import free_port
from tests.deploy.files import DEPLOY, panel_queries, text_of
from tests.server.commands import serve  # noqa: F401
from tests.server.transport.test_access import certificate  # noqa: F401
from tests.server.wire import BANK, START, dial, eventually, get, player, reveal

# Anyone but the operator, and the proxy.
PLAYER = "127.0.0.2"


def run(*command):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


@pytest.fixture
def daemon():
    """Starts a program, and waits for its port."""

    def is_open(process, port):
        assert process.poll() is None
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True

    async def start(port, *command):
        process = stack.enter_context(await asyncio.to_thread(subprocess.Popen, list(map(str, command))))
        stack.callback(process.terminate)
        await eventually(lambda: is_open(process, port))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def deployed(serve, tmp_path):  # noqa: F811
    def start(**settings):
        return serve("--config", DEPLOY / "sapper.toml", "--data-dir", tmp_path / "data", **settings)

    return start


def test_systemd_takes_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "sapper.service"
    unit.write_text(text_of(unit.name, {"/opt/sapper/bin": Path(sys.executable).parent}))
    assert unit.name not in run("systemd-analyze", "verify", unit)
    # An exposure of 2.0 out of 10.
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


@pytest.mark.parametrize("prefix", ["/", "/sapper/"])
async def test_a_round_through_nginx(prefix, deployed, daemon, certificate, tmp_path):  # noqa: F811
    plain, port = free_port(), free_port()
    origin, context = f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=certificate[0])
    server = await deployed(
        origins=origin, workers=1, limits_connections_per_address=3, limits_exempt_loopback=False
    )
    changes = {
        "127.0.0.1:8765": server.http_url.removeprefix("http://"),
        "listen 80;\n    listen [::]:80": f"listen 127.0.0.1:{plain}",
        "listen 443 ssl http2;\n    listen [::]:443": f"listen 127.0.0.1:{port}",
        "/etc/letsencrypt/live/games.example/fullchain.pem": certificate[0],
        "/etc/letsencrypt/live/games.example/privkey.pem": certificate[1],
        "location / {": f"location {prefix} {{",
    }
    folders = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (main := tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}\n"
        f"http {{ access_log off; {folders}\n{text_of('nginx.conf', changes)}}}"
    )
    await daemon(port, "nginx", "-e", "stderr", "-c", main)

    def fetch(path, source=PLAYER, tls=True, put=None):
        options = {"context": context} if tls else {}
        kind, at = (HTTPSConnection, port) if tls else (HTTPConnection, plain)
        with closing(kind("127.0.0.1", at, source_address=(source, 0), **options)) as connection:
            connection.request("PUT" if put else "GET", path, put)
            return connection.getresponse().status

    assert [fetch(prefix, tls=False), fetch(prefix), fetch(f"{prefix}healthz")] == [301, 200, 200]
    assert prefix == "/" or fetch(prefix.rstrip("/")) == 301
    assert fetch(f"{prefix}wallet/keys", put=bytes(MOST_BYTES)) == 204
    for private in ("metrics", "status", "operator", "status?x"):
        assert (fetch(prefix + private), fetch(prefix + private, "127.0.0.1")) == (403, 200)

    # Each player counts under their own address.
    site = SimpleNamespace(url=f"wss://127.0.0.1:{port}{prefix}ws")
    players = [await player(site, ssl=context, local_addr=(PLAYER, 0)) for _ in range(3)]
    with pytest.raises(InvalidStatus, match="429"):
        await dial(site, ssl=context, local_addr=(PLAYER, 0))
    players.append(await player(site, ssl=context, local_addr=("127.0.0.3", 0)))
    await asyncio.gather(*(me.socket.close() for me in players))

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browsers.chromium(), args=browsers.FLAGS)
        page, failed = await browser.new_page(ignore_https_errors=True), []
        page.on("response", lambda response: response.status < 400 or failed.append(response.url))
        await page.goto(origin + prefix)
        start, bank = (
            page.get_by_role("button", name=re.compile(f"^{name}"), disabled=False)
            for name in ("Start", "Bank")
        )
        await start.click()
        await start.wait_for(state="hidden")
        await page.locator("#field .cell").first.click()
        await start.or_(bank).wait_for()
        if await bank.is_visible():
            await bank.click()
        await start.wait_for()
        await page.goto(f"{origin}{prefix}operator")
        await expect(page.locator("#games")).to_contain_text("1 round", timeout=30_000)
        assert failed == []
        await browser.close()


def test_promtool_takes_the_files_and_each_alert_fires_when_it_should():
    run("promtool", "check", "config", DEPLOY / "prometheus.yml")
    run("promtool", "test", "rules", Path(__file__).with_name("alerts.yml"))


async def test_prometheus_has_an_answer_to_each_of_the_dashboards_queries(deployed, daemon, tmp_path):
    server, port = await deployed(), free_port()
    changes = {
        "127.0.0.1:8765": server.http_url.removeprefix("http://"),
        "15s": "1s",
        "- sapper-": f"- {DEPLOY}/sapper-",
    }
    (config := tmp_path / "prometheus.yml").write_text(text_of(config.name, changes))
    flags = f"--config.file={config}", f"--storage.tsdb.path={tmp_path}/series"
    await daemon(port, "prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}")
    me, prometheus = await player(server), SimpleNamespace(http_url=f"http://127.0.0.1:{port}")

    async def answers(query):
        await me.frame([START, reveal(0), BANK, BANK])
        query = re.sub(r"\$(instance|game)", ".+", query).replace("$__rate_interval", "1m")
        status, body = await get(prometheus, f"/api/v1/query?{urlencode({'query': query})}")
        # It is 503 while Prometheus starts.
        assert status in (200, 503), body
        return status == 200 and json.loads(body)["data"]["result"]

    for query in panel_queries():
        await eventually(lambda query=query: answers(query))
