"""Anyone's game on the general screen, and the rounds that outlive their game."""

import re

from playwright.async_api import expect

from sapper.loading.own_games import load_game
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.browser.draws import drawing
from tests.browser.line import Relay
from tests.browser.tab import A_ROUND, COIN, PHONE, ROOT, holding, in_browser_loop, shown
from tests.games.loading import KINDS, variant, write_game
from tests.server.wire import player

pytestmark = in_browser_loop
MARKUP = "<img src=x>"
DRAWS_HOLD = ("The draws fit the seeds; the prize is not checked", [])


def from_file(path):
    return Variant(load_game(str(path)))


async def test_blackjack_is_dealt_from_its_scenes_and_takes_further_stakes(visit):
    tab = await visit("/#blackjack", frozen=True, reduced_motion="no-preference", **PHONE)
    cards, moves = tab.page.locator(".playing:not(.back)"), tab.page.locator(".offers button")
    await expect(tab.page.locator(".felt ol")).to_have_count(2)
    await tab.page.fill("#stake", "400")
    played = await rig_round(tab, SHIPPED["blackjack"], ["split", "stand", "stand"], 1600 * COIN, 400 * COIN)
    await tab.press("Start")

    # One card at a time, and no move before the last.
    await tab.page.clock.run_for(400)
    await expect(cards).to_have_count(1)
    await expect(tab.button("Stand")).to_be_disabled()
    await tab.page.clock.run_for(3_000)
    await expect(cards).to_have_count(3)
    await expect(moves.last).to_have_text(re.compile(r"Split costs 400\.00"))
    await tab.page.emulate_media(reduced_motion="reduce")
    await tab.page.clock.resume()
    await tab.press("Split")
    await expect(tab.figure("Staked")).to_have_text("800.00")
    await expect(tab.button("Double costs 400.00 Too few coins")).to_be_disabled()
    assert (
        await tab.out_of_view(*A_ROUND, ".playing", ".offers button", ".offers button > :not(:empty)") == []
    )
    assert await tab.accessibility_faults("#stage", and_dark=True) == []
    await tab.press("Stand")
    await tab.press("Stand")
    await expect(tab.say).to_have_text(f"You won {shown('1 600.00')} (2.00×).")
    await expect(tab.page.locator("[data-kind=cards][data-tone=good]")).to_have_count(2)
    await expect(tab.button("Bank")).to_have_count(0)
    assert await tab.verdict() == DRAWS_HOLD
    await expect(tab.page.locator("#seeds")).to_contain_text(f"{played.draws[0][0]} of {played.draws[0][1]}")

    review = await tab.review(row=0)
    await expect(review.page.locator(".playing")).to_have_count(0)
    for _ in range(2):
        await review.press("Step")
    await expect(review.page.locator(".playing:not(.back)")).to_have_count(2)


async def rig_round(tab, game, moves, payout, stake=COIN):
    """Use a client seed on which these moves are all made, and pay this."""
    rules = Variant(game).rules({}, stake)

    def play(words):
        played = Round(rules, words)
        played.play_on([rules.names.index(move) for move in moves], then_bank=False)
        return played

    def fits(played):
        return (len(played.moves), played.is_open, played.payout) == (len(moves), False, payout)

    return play(await tab.rig(lambda words: fits(play(words))))


async def test_twenty_games_of_every_kind_are_offered_and_played(visit, make_server, seeds):
    games = {name: Variant(game) for name, game in SHIPPED.items()}
    games |= {name: variant(name) for name in ("guess", "coin", "cups", *KINDS)}
    games |= {name: from_file(ROOT / f"examples/{name}.py") for name in ("craps", "plinko", "keno")}
    assert len(games) >= 20
    relay = Relay()
    tab = await visit(at=await make_server(games=games, seeds=seeds), relay=relay)
    display, moves = tab.page.locator(".display"), tab.page.locator(".offers button")
    assert await tab.out_of_view(*A_ROUND, "#nav a") == []
    await tab.page.set_viewport_size(PHONE["viewport"])

    # The server opens on the first game of its operator's. This one has no scene, and rolls a six and a two.
    await expect(display).to_contain_text("A die is rolled. Is the next roll higher or lower?")
    await tab.rig(drawing(6, 5, 1))
    await tab.press("Start")
    await expect(moves).to_have_text(["Higher", "Lower 83% 1.08"])
    await tab.key("Enter")
    await expect(display.locator(".figure")).to_have_text(["Face 2", "Parity even"])
    await tab.press("Bank 1.08")
    assert await tab.verdict() == DRAWS_HOLD

    # The player is shown a first roll that the seeds don't give.
    relay.change = lambda reply: "quote" in reply.get("round", {}) and reply["round"].update(draws=[4])
    await tab.rig(drawing(6, 0, 0))
    await tab.press("Start")
    await tab.press("Higher")
    await expect(tab.notice).to_contain_text("a draw changed after it was shown")
    relay.change = lambda reply: None

    for game, losing, offers in (
        ("gauntlet", drawing(4, 3), ["Sneak 75%", "Charge 50%"]),
        ("maze", drawing(10, 9), [f"{turn} 90% 1.04" for turn in range(10)]),
        ("retry", drawing(10, 2), ["Try 70% 0.92", "Wait 100% 0.50"]),
    ):
        await tab.go(game)
        await tab.rig(losing)
        await tab.press("Start")
        await expect(moves).to_have_text(offers)
        await tab.key("Enter")
        await expect(tab.say).to_have_text("You lost 1.00.")

    # It has no choices, so it is over before a double click is. One path of 256 leads to each outer pocket.
    await tab.go("plinko")
    await expect(tab.page.locator("#aside tr").nth(1)).to_have_text("12.00×12.000.8%")
    await tab.rig(drawing(2, *[0] * 8))
    relay.requests.clear()
    await tab.button("Start").hover()
    for count in (1, 2):
        await tab.page.mouse.down(click_count=count)
        await tab.page.mouse.up(click_count=count)
        await tab.settled()
    await expect(tab.say).to_have_text("You won 12.00 (12.00×).")
    await expect(tab.page.locator("#aside mark").first).to_have_text("12.00×")
    assert relay.moves() == ["start"]

    await tab.go("keno")
    await expect(tab.cells).to_have_count(40)
    await rig_round(tab, games["keno"].game, ["#1", "#10", "#2", "#3"], 2 * COIN)
    await tab.press("Start")
    await tab.key("Enter", "ArrowDown", "ArrowRight", "Enter")
    await expect(tab.cells.nth(9)).to_have_accessible_name("Row 2, column 2: 10, chosen")
    await tab.pick(1)
    assert await tab.out_of_view(*A_ROUND, ".cell", "[data-kind=text]") == []
    await tab.pick(2)
    await expect(display).to_contain_text("2 of 4 spots hit")
    await expect(moves).to_have_count(0)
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
    # A game that may have an edge is not checked, so its mistake comes to light in play.
    path = write_game(tmp_path, "Choice({'go': 1}) if state == 0 else Paid(0.5)", words, "ladder")
    server = await make_server(games={"ladder": Variant(load_game(str(path)), allow_player_edge=True)})
    await wire.socket.close()
    wire = await player(server, wire.token)
    await wire.start("ladder")
    await wire.socket.close(4000)
    tab = await visit(at=server, script=holding(wire.token))
    await expect(tab.page.locator("#game-rules p").first).to_have_text(MARKUP)
    await expect(tab.page.locator(".figure > *")).to_have_text([MARKUP, MARKUP])
    await tab.press("Go")
    await expect(tab.say).to_have_text(
        "This game has a mistake. The round was called off: your 1.00 is back."
    )
    assert await tab.verdict() == ("Only the seeds could be checked", [])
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
