"""What holds for every page: its size, whom it talks to, and who can use it."""

import pytest
from playwright.async_api import expect

from tests.browser.tab import COIN, ROOT
from tests.server.wire import player

WEB = ROOT / "server/sapper_server/web"
FILES = [path for path in WEB.rglob("*") if path.is_file()]


def test_all_the_files_together_are_under_150_kib():
    assert sum(path.stat().st_size for path in FILES) < 150 * 1024


async def test_pages_ask_only_their_own_server_and_could_not_ask_another(visit, server, requests):
    tab = await visit()
    for path in ("/review", "/operator"):
        await visit(path, beside=tab)
    wanted = {path.relative_to(WEB).as_posix() for path in FILES if path.suffix not in (".html", ".ts")}
    asked = {url.removeprefix(f"{server.http_url}/") for url in requests}
    assert asked - {"status"} == wanted | {"", "review", "operator", server.url}

    headers = (await tab.page.reload()).headers
    policy = dict(rule.split(maxsplit=1) for rule in headers["content-security-policy"].split(";"))
    assert policy["default-src"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
async def test_no_state_has_a_serious_accessibility_fault(visit, width, scheme):
    tab = await visit(viewport={"width": width, "height": 800}, color_scheme=scheme)
    faults = await tab.accessibility_faults()
    await tab.start_safely()
    await tab.pick(0)
    await tab.panel("Odds")
    await expect(tab.page.locator("#way .mini")).to_be_visible()
    faults += await tab.accessibility_faults()
    await tab.press("Bank")
    await tab.press("Verify last")
    await expect(tab.page.locator("#proof")).to_be_visible()
    faults += await tab.accessibility_faults()
    await tab.press("Close")
    await tab.go("ladder")
    await tab.rig("ladder", lambda round: round.play(0) or round.is_open)
    await tab.press("Start")
    await tab.press("Climb")
    await tab.panel("History")
    await expect(tab.page.locator("#rounds li")).to_have_count(1)
    faults += await tab.accessibility_faults()
    await tab.press("Bank")
    await tab.go("tables")
    faults += await tab.accessibility_faults()
    for path in ("/review", "/operator"):
        faults += await (await visit(path, beside=tab)).accessibility_faults()
    assert faults == [], "\n".join(faults)


async def test_the_operator_sees_each_band_and_an_alarm(visit, server):
    wire = await player(server)
    await wire.frame([{"op": "start", "game": "pattern", "stake": COIN}, {"op": "reveal", "cell": 0}])
    await (await player(server)).start("cascade")
    tab = await visit("/operator")
    pattern, _, _, cascade = [tab.page.locator("#games section").nth(index) for index in range(4)]
    await expect(tab.figure("Connections")).to_have_text("2")
    await expect(pattern).to_contain_text("Inside its band")
    await expect(pattern).to_contain_text("Expected RTP96.00%")
    await expect(cascade).to_contain_text("Estimated RTP96.91%")

    server.worker.monitor.own.games["pattern"].score.surplus -= 1000
    await expect(tab.notice).to_have_text("Alarm: the RTP of pattern has left its band.")
    await server.stop()
    await expect(tab.notice).to_contain_text("does not answer")
