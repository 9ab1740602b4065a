"""A table knows only the contract."""

import json
import random

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.errors import GameError, Refused
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.protocol.replay import check_round
from sapper_engine.rules.round import Status, take_up
from sapper_engine.rules.variant import Variant
from sapper_server.store.books.reconcile import reconcile
from sapper_server.tables.rules import TableRules
from tests.cli.in_process import sapper
from tests.conftest import seeded
from tests.games.loading import KINDS, variant, write_game
from tests.server.oracle import sha256
from tests.server.seating import ended, table_of
from tests.server.tables.test_rules import code, outcomes, seated, show
from tests.server.wire import COIN, player


def own(folder, node):
    return Variant(load_game(str(write_game(folder, node))), allow_player_edge=True)


@pytest.mark.parametrize("name", ["pattern", "classic", "towers", "hilo", "dice", *KINDS])
def test_in_random_play_each_entry_ends_once_as_its_own_solo_round_would(name):
    game = Variant(SHIPPED[name]) if name in SHIPPED else variant(name)
    chance, table, stakes, now = random.Random(1), TableRules("t", game, {}, 10, seeded()), {}, 0
    for step in range(1200):
        now += chance.choice([0] * 20 + [11])
        table.tick(now)
        if len(table.seats) < 3:
            table.sit(str(step), "", now)
        seat, stake, before = chance.choice(table.seats), chance.randint(1, 9) * COIN, table.show()
        try:
            match chance.choices(["enter", "move", "decide", "leave", "away"], [8, 8, 8, 0.5, 1])[0]:
                case "enter":
                    table.enter(seat, stake, str(step), str(step), now)
                    stakes[str(step)] = stake
                case "move":
                    table.move(seat, chance.choice([*before.eligible, 99]), now)
                case "decide":
                    table.decide(seat, chance.random() < 0.3, now)
                case "away":
                    table.set_away(seat, not seat.away, now)
                case _:
                    table.leave(seat, "left", now)
        except Refused:
            assert table.show() == before
        if (last := table.show().last) and last != before.last:
            check_round(last.round, lambda *_: game)
    table.call_off("server_fault", now)

    for record in (board.record for board in table.finished[:-1]):
        for round_id, outcome in record.outcomes.items():
            stake = stakes.pop(round_id)
            if outcome.status is Status.WITHDRAWN:
                assert (outcome.payout, outcome.moves) == (stake, [])
                continue
            alone = take_up(game.rules({}, stake), *record.seeds, outcome.moves, outcome.status)
            assert (outcome.status, outcome.payout) == (alone.status, alone.payout)
            assert not (outcome.status is Status.FORFEITED and alone.forgone)
    assert stakes.keys() == table.finished[-1].record.outcomes.keys()
    assert len(table.finished) > 15


def test_once_a_card_is_shown_nobody_leaves_with_the_stake_and_a_late_picker_holds_nobody_up():
    table, a, b, c = seated(game="hilo")
    assert (table.phase, bool(show(table, 0)["round"]["shown"]["card"])) == ("picking", True)
    assert code(table.decide, b, True, 0) == "not_your_turn"
    table.leave(c, "left", 1)
    table.tick(10)
    assert outcomes(table.board.record) == {"a": ("forfeited", 0), "c": ("forfeited", 0)}
    assert (a.late, show(table, 10)["picker"], show(table, 10)["seconds_left"]) == (True, "b", 10)


def test_seats_are_asked_only_where_banking_is_allowed():
    assert seated(game=variant("retry"))[0].phase == "deciding"
    table, a, _ = seated("ab", game=variant("flips"))
    assert table.phase == "picking"
    table.move(a, 0, 0)
    assert table.phase == "staking"


def test_a_stake_that_turns_out_to_change_the_course_is_a_mistake(tmp_path):
    game = own(
        tmp_path, "Chance([(1, 1), (1 + (self.stake == 7_770_000), 2)]) if state == 0 else Paid(state - 1)"
    )
    table, _, b = seated("ab", entrants="a", game=game)
    with pytest.raises(GameError, match="depends on the stake"):
        table.enter(b, 7_770_000, "b", "b", 0)
    table.call_off("game_error", 0)
    assert outcomes(table.finished[0].record) == {"a": ("withdrawn", COIN), "b": ("withdrawn", 7_770_000)}


async def test_all_share_one_roll_and_a_watcher_can_verify_it(server):
    watcher = await player(server)
    commitment = (await watcher.ask("watch", table="{t}", game="dice"))["table"]["commitment"]
    rounds = []
    for one in await table_of(server, server):
        while not any(event.get("table", {}).get("last") for event in one.events):
            one.events.append(await one.receive())
        assert [event["event"] for event in one.events[-2:]] == ["round", "table"]
        rounds.append(one.events[-2]["round"])
    last = (await watcher.event("table", lambda event: event["table"]["last"]))["table"]["last"]["round"]
    assert rounds[0]["draws"] == rounds[1]["draws"] == last["draws"]
    assert sha256(last["proof"]["server_seed"]) == commitment
    assert check_round(last, lambda *_: Variant(SHIPPED["dice"])).payout == rounds[0]["payout"]
    assert server.worker.rtp.readings()["dice"][:2] == (2, 1)


async def test_an_honest_history_passes_a_strict_verify(server, tmp_path):
    a, b = await player(server), await player(server)
    for game in ("pattern", "hilo", "dice"):
        for one in (a, b, a):
            await one.ask("sit", table=game, game=game)
        await a.ask("enter", stake=COIN, client_seed="withdrawn while staking")
        await a.ask("stand")
        await a.ask("sit", table=game)
        for one in (a, b):
            await one.ask("enter", stake=COIN, client_seed=one.id)
        for one in (a, b):
            await one.ask("stand")
    rounds = (await a.ask("history"))["rounds"]
    assert [each["status"] for each in rounds[1:]] == ["withdrawn", "forfeited", *["withdrawn"] * 3]
    (tmp_path / "rounds.json").write_text(json.dumps(rounds))
    verified = sapper("verify", tmp_path / "rounds.json", "--strict")
    assert (verified.code, "empty" in verified.out, "yet" in verified.out) == (0, False, False), verified


async def test_a_game_that_cannot_be_shared_is_refused_with_the_reason(make_server, tmp_path):
    game = own(tmp_path, "Chance([(1, 1), (self.stake // 10_000, 2)]) if state == 0 else Paid(0)")
    me = await player(await make_server(games={"mine": game, "blackjack": Variant(SHIPPED["blackjack"])}))
    for name, reason in (("mine", "depends on the stake"), ("blackjack", "further stakes")):
        assert reason in (await me.frame({"op": "sit", "table": "t", "game": name}))["error"]["message"]


async def test_moves_by_name_odds_and_scenes_for_those_who_ask(make_server):
    server = await make_server(games={"guess": variant("guess")})
    plain = await player(server)
    await plain.ask("watch", table="{t}", game="guess")
    a, _ = await table_of(server, server, hello={"scenes": True})
    shown, seen = [
        (await one.event("table", lambda event: event["table"]["round"]))["table"] for one in (a, plain)
    ]
    face = shown["round"]["shown"]["face"]
    assert (shown["round"]["scene"][0]["text"], "scene" in seen["round"]) == (f"Face: {face}", False)
    chances = {move: ways / 6 for move, ways in enumerate((6 - face, face - 1)) if ways}
    assert {row["cell"]: row["chance"] for row in (await a.ask("odds"))["odds"]} == chances
    assert await a.refused("move", move="sideways") == "bad_cell"
    moved = (await a.ask("move", move="higher" if face < 6 else "lower"))["table"]
    assert (moved["round"] or moved["last"]["round"])["moves"] == [int(face == 6)]


async def test_a_mistake_banks_the_seats_where_they_stood_and_stops_the_game(make_server, tmp_path):
    node = (
        "Chance([(1, 1)]) if state == 0 else Choice({'go': 2}, bank=Fraction(1, 2)) if state == 1 else 1 / 0"
    )
    game = own(tmp_path, node)
    game.unshareable = None
    server = await make_server(games={"mine": game})
    a, b = await table_of(server, server, game="mine")
    await a.ask("stay")
    await b.ask("stay")
    await a.ask("move", move="go")
    assert await ended(a) == await ended(b) == ("banked", 999 * COIN + COIN // 2)
    assert await a.refused("enter", stake=COIN) == "game_error"
    assert (await reconcile(server.worker.store)).differences == {}
