"""Anyone's game on the general screen, and the rounds that outlive their game."""

from playwright.async_api import expect

from sapper.loading.own_games import load_game
from sapper_engine.rules.variant import Variant
from tests.browser.draws import below, drawing
from tests.browser.line import Relay
from tests.browser.tab import A_ROUND, COIN, HOLDS, PHONE, ROOT, holding, in_browser_loop
from tests.games.loading import KINDS, WIDE_THEN_BROKEN, variant, write_game
from tests.server.wire import player

pytestmark = in_browser_loop
MARKUP = "<img src=x>"


def from_file(path):
    return Variant(load_game(str(path)))


async def test_every_kind_of_game_is_played_and_its_draws_are_checked(visit, make_server, seeds):
    games = {name: variant(name) for name in ("guess", *KINDS, "cups")}
    games["pattern5"] = from_file(ROOT / "examples/pattern5.py")
    relay = Relay()
    tab = await visit(at=await make_server(games=games, seeds=seeds), relay=relay, **PHONE)
    display, moves = tab.page.locator(".display"), tab.page.locator(".offers button")

    # It starts with chance: a six, then a two.
    await expect(display).to_contain_text("A die is rolled. Is the next roll higher or lower?")
    await tab.rig(drawing(6, 5, 1))
    await tab.press("Start")
    await expect(moves).to_have_text(["Higher", "Lower 83% 1.08"])
    await tab.key("Enter")
    await expect(display).to_have_text("Face2ParityevenMoves LowerDraws 5 1")
    await tab.press("Bank 1.08")
    assert await tab.verdict() == HOLDS
    await expect(tab.page.locator("#checks")).to_contain_text("every draw: 5 (below 6), 1 (below 6).")
    await expect(tab.page.locator("#checks")).to_contain_text("Not checked: the range of each draw")

    # The player is shown a first roll that the seeds don't give.
    relay.change = lambda reply: "quote" in reply.get("round", {}) and reply["round"].update(draws=[4])
    await tab.rig(drawing(6, 0, 0))
    await tab.press("Start")
    await tab.press("Higher")
    assert (await tab.verdict())[1] == ["Failed: It is not the round that you played."]

    # It has no choices, so it is over before a double click is.
    relay.change = lambda reply: "round" in reply and reply["round"].update(draws=[0])
    await tab.go("coin")
    await tab.page.select_option("#options select", label="tails")
    await tab.rig(drawing(2, 1))
    await tab.button("Start").hover()
    for count in (1, 2):
        await tab.page.mouse.down(click_count=count)
        await tab.page.mouse.up(click_count=count)
        await tab.settled()
    await expect(tab.say).to_have_text("You won 1.94 (1.94×).")
    await expect(tab.button("Bank")).to_have_count(0)
    assert relay.moves().count("start") == 3
    assert (await tab.verdict())[1] == ["Failed: The seeds give other draws."]

    relay.change = lambda reply: None
    for game, option, losing, offers in (
        ("gauntlet", None, drawing(4, 3), ["Sneak 75%", "Charge 50%"]),
        ("wheel", None, drawing(10, 0), ["Spin 60% 1.60"]),
        ("tower", "2", drawing(2, 0), ["0 50% 1.96", "1 50% 1.96", "2", "3"]),
        ("maze", None, drawing(10, 9), [f"{turn} 90% 1.04" for turn in range(10)]),
        ("retry", None, drawing(10, 2), ["Try 70% 0.92", "Wait 100% 0.50"]),
        ("cups", "2", drawing(2, 1), ["Left 50% 1.80", "Right 50% 1.80"]),
    ):
        await tab.go(game)
        if option:
            await expect(tab.page.locator("#options select")).to_have_value("3")
            await tab.page.select_option("#options select", option)
        await tab.rig(losing)
        await tab.press("Start")
        await expect(moves).to_have_text(offers)
        await tab.key("Enter")
        await expect(tab.say).to_have_text("You lost 1.00.")
    # It shows no fields, so its rules stay.
    await expect(display).to_contain_text("Find the ball.")

    # Long runs of chance: 24 heads or tails after a choice, five numbers, and a point of six that is made.
    for game, move, wanted, end in (
        ("flips", "Wild", lambda words: sum(below(words, 2) for _ in range(24)) > 12, "2.00"),
        ("lottery", None, lambda words: sum(below(words, 20) for _ in range(5)) % 2 == 0, "1.80"),
        ("craps", None, drawing(36, range(10, 15), range(10), range(10, 15)), "2.00"),
    ):
        await tab.go(game)
        await tab.rig(wanted)
        await tab.press("Start")
        if move:
            await tab.press(move)
        await expect(tab.say).to_contain_text(f"You won {end}")
        await expect(tab.page.locator(".recent li")).to_have_text([f"{end}×"])
        assert await tab.verdict() == HOLDS

    await tab.go("pattern5")
    await tab.press("Start")
    await tab.key("ArrowDown", "ArrowRight")
    await expect(moves.nth(6)).to_be_focused()
    assert await tab.out_of_view(*A_ROUND, ".offers button") == []
    assert await tab.accessibility_faults("#stage", and_dark=True) == []


async def test_text_stays_text_and_a_mistake_an_edit_or_a_removal_leaves_the_amounts(
    visit, make_server, tmp_path
):
    old = write_game(tmp_path, "Choice({'go': 1}) if state == 0 else Paid(Fraction(3, 4))", name="ladder")
    wire = await player(await make_server(games={"ladder": from_file(old), "coin": variant("coin")}))
    removed = (await wire.ask("start", game="coin", stake=3 * COIN))["round"]
    await wire.ask("start", game="ladder", stake=2 * COIN, moves=["go"])
    words = (
        f"__doc__ = {MARKUP!r}; options = {{'hat': Option((0,), 0, ({MARKUP!r},))}}; "
        f"show = lambda self, state: {{{MARKUP!r}: [{MARKUP!r}]}}"
    )
    server = await make_server(
        games={"ladder": from_file(write_game(tmp_path, WIDE_THEN_BROKEN, words, "ladder"))}
    )
    await wire.socket.close()
    tab = await visit(at=server, script=holding(wire.token))
    await expect(tab.page.locator(".display")).to_have_text(MARKUP)
    await tab.press("Start")
    await expect(tab.page.locator(".display dl > * > *")).to_have_text([MARKUP, MARKUP])
    await tab.press("Go ≈100% 1.00")
    # Its odds can't be had now, but it can still be played.
    await tab.press("Go$")
    await expect(tab.say).to_have_text(
        "This game has a mistake. The server called the round off: your 1.00 is back."
    )
    assert await tab.verdict() == HOLDS
    await tab.press("Start")
    await expect(tab.notice).to_contain_text("This game has a mistake in it")

    assert await tab.verdict(row=1) == ("Only the seeds could be checked", [])
    await expect(tab.page.locator("#rounds li")).to_contain_text(
        [f"hat {MARKUP}", "stake 2.00 · paid 1.50", f"stake 3.00 · paid {removed['payout'] / COIN:.2f}"]
    )
    await expect(tab.page.locator("main img")).to_have_count(0)
    review = await tab.review(row=1)
    await expect(review.page.locator("#readouts dd")).to_have_text(["2.00", "1.50"])
    await expect(review.page.get_by_text("not typical")).to_be_hidden()
