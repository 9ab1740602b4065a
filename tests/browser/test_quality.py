"""What holds for every page: its size, whom it talks to, and who can use it."""

import re

from playwright.async_api import expect

from tests.browser import draws
from tests.browser.tab import COIN, PHONE, WEB, in_browser_loop
from tests.engine.play import DEFAULT_GAMES
from tests.server.wire import player

pytestmark = in_browser_loop
FILES = {path.relative_to(WEB).as_posix(): path for path in WEB.rglob("*") if path.is_file()}


OWN_SCREENS = ("pattern", "classic", "ladder", "cascade", "towers", "hilo", "dice")


async def test_a_game_loads_when_it_is_opened_and_only_from_its_own_server(visit, server):
    requests = []

    def loaded():
        return {url.removeprefix(f"{server.http_url}/") or "index.html" for url in requests}

    def of_games():
        return {name for name in loaded() if name.startswith("games/")}

    tab = await visit("/operator", at=server)
    tab.page.on("request", lambda request: requests.append(request.url))
    headers = (await tab.page.goto(server.http_url)).headers
    await expect(tab.button("Start")).to_be_enabled()
    # Whichever game a link opens: its own files, and all the shared ones that any game has needed.
    folders = {name: {name} for name in OWN_SCREENS} | {"blackjack": {"general"}}
    folders |= {"pattern": {"pattern", "mines"}, "classic": {"classic", "mines"}}
    opened = set()
    for game, own in folders.items():
        await tab.go(game)
        opened |= own
        assert {name.split("/")[1] for name in of_games() & FILES.keys()} == opened
        view = loaded() - {name for name in of_games() if name.split("/")[1] not in own}
        assert sum(FILES[name].stat().st_size for name in view & FILES.keys()) < 200 * 1024

    await tab.go("tables")
    for path in ("/review", "/operator"):
        await tab.page.goto(server.http_url + path)
        await tab.page.wait_for_selector("#readouts dd")
    pages = {"index.html", "review", "operator", "status", "wallet/keys", "games/blackjack/screen.js"}
    assert loaded() - pages == {name for name in FILES if not name.endswith((".html", ".ts"))}

    policy = dict(rule.split(maxsplit=1) for rule in headers["content-security-policy"].split(";"))
    assert policy["default-src"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


async def test_shared_code_names_no_game():
    games = "|".join(DEFAULT_GAMES)
    shared = [path for name, path in FILES.items() if name.endswith((".js", ".css")) and "games/" not in name]
    assert {path.parent.name for path in WEB.glob("games/*/screen.js")} == {*OWN_SCREENS, "general"}
    assert [path.name for path in shared if re.search(games, path.read_text("utf-8"), re.IGNORECASE)] == []


async def test_a_game_that_fails_to_load_says_so_and_leaves_the_others(visit):
    tab = await visit()
    await tab.page.route("**/games/ladder/*", lambda route: route.abort())
    await tab.follow("ladder")
    await expect(tab.notice).to_contain_text("could not load it")
    await expect(tab.page.locator("#stage")).to_have_attribute("inert", "")
    await tab.follow("classic")
    await tab.press("Start")
    await expect(tab.cells).to_have_count(25)


async def test_no_state_has_a_serious_accessibility_fault(visit):
    tab = await visit(color_scheme="dark")
    faults = await tab.accessibility_faults()
    await tab.page.emulate_media(color_scheme="light")
    await tab.page.set_viewport_size(PHONE["viewport"])
    faults += await tab.accessibility_faults()
    await tab.start_safely()
    await tab.pick(0)
    await tab.panel("Odds")
    await expect(tab.page.locator("#way .mini")).to_be_visible()
    faults += await tab.accessibility_faults("main", and_dark=True)
    await tab.press("Bank")
    for opener in ("Verify last", "Name and wallet"):
        await tab.press(opener)
        await expect(tab.page.locator("dialog[open]")).to_be_visible()
        faults += await tab.accessibility_faults("dialog[open]", and_dark=True)
        await tab.press("Close")
    await tab.go("ladder")
    await tab.rig(draws.climbs("dry"))
    await tab.press("Start")
    await tab.press("Climb")
    await tab.panel("History")
    await expect(tab.page.locator("#rounds li")).to_have_count(1)
    faults += await tab.accessibility_faults("main", and_dark=True)
    await tab.press("Bank")
    await tab.go("tables")
    faults += await tab.accessibility_faults("main", and_dark=True)
    assert faults == [], "\n".join(faults)


async def test_the_operator_is_told_only_what_is_known_and_hears_of_a_real_alarm(visit, server, seeds):
    wire = await player(server)
    await wire.frame([{"op": "start", "game": "pattern", "stake": COIN}, {"op": "reveal", "cell": 0}])
    await (await player(server)).start("cascade")
    tab = await visit("/operator")
    pattern, cascade, dice = [
        tab.page.locator("#games section", has_text=name) for name in ("Pattern", "Cascade", "Dice")
    ]
    await expect(tab.figure("Connections")).to_have_text("2")
    await expect(pattern).to_contain_text(re.compile("Too few rounds to tell.*Expected RTP96.00%"))
    await expect(pattern).not_to_contain_text("band")
    await expect(cascade).to_contain_text(re.compile(r"Estimated RTP96\.91%.*a verdict needs about \d"))

    # A player who has learned the server's seeds wins every roll.
    cheat = await player(server)
    commitment = (await cheat.start("dice"))["commitment"]
    for _ in range(200):
        wins = draws.drawing(10_001, range(5000))
        seed = next(
            seed for seed in map(str, range(99)) if wins(draws.words(seeds.committed[commitment], seed))
        )
        commitment = (await cheat.ask("start", game="dice", stake=COIN, client_seed=seed))["commitment"]
    await expect(tab.banner).to_have_text("Alarm: the RTP of dice has left its band.")
    await expect(dice).to_contain_text("Alarm")

    async def after_faults(route):
        status = await (await route.fetch()).json()
        status["games"]["hilo"].update(stopped=True, stopped_because="line 7 divides by zero")
        replaced = {"workers_replaced": 2, "last_replaced": {"at": 0, "why": "it hung"}}
        await route.fulfill(json=status | replaced | {"status": "unavailable", "cause": "no Redis"})

    await tab.page.route("**/status", after_faults)
    await expect(tab.page.locator("#incidents")).to_have_text(
        re.compile("Cause: no Redis2 workers replaced, the last at .*: it hung")
    )
    await expect(tab.page.locator("#games section", has_text="Stopped")).to_contain_text("line 7 divides")
    assert await tab.accessibility_faults() == []
    await tab.page.unroute_all(behavior="wait")
    await server.stop()
    await expect(tab.figure("Health")).to_have_text("no answer")
    await expect(tab.banner).to_contain_text("does not answer")
