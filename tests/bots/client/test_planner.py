from types import SimpleNamespace

import pytest

from sapper_bots.client.planner import Planner
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import COIN
from sapper_engine.rules.variant import Variant

BANK, CLIMB = {"op": "bank"}, {"op": "reveal"}


def reveals(*cells):
    return [{"op": "reveal", "cell": cell} for cell in cells]


def planner(game, policy, **options):
    return Planner(Variant(SHIPPED[game]).rules(options, COIN), parse_policy(policy))


@pytest.mark.parametrize(
    ("game", "policy", "expected"),
    [
        ("pattern", "first:3", [*reveals(0, 1, 2), BANK]),
        ("pattern", "order=15,10:2", [*reveals(15, 10), BANK]),
        ("classic", "first:0", [BANK]),
        ("classic", "first:end", reveals(*range(22))),
        ("ladder", "first:4", [CLIMB] * 4 + [BANK]),
        ("ladder", "first:end", [CLIMB] * 12),
        ("cascade", "first:end", []),
    ],
)
def test_a_whole_round_is_planned_ahead(game, policy, expected):
    made = planner(game, policy)
    assert made.plan(made.rules.start, None) == expected


def test_a_plan_stops_where_rain_could_change_the_policys_mind():
    made = planner("ladder", "first:2x")
    assert made.plan(made.rules.start, None) == [CLIMB]


def test_the_longest_plan_leaves_room_in_its_frame_for_the_start():
    made = planner("classic", "first:end", cells=64, mines=1)
    assert len(made.plan(0, None)) == 63


def test_a_random_picker_is_asked_afresh_for_each_round():
    made = planner("pattern", "random:1")
    assert {made.plan(0, None)[0]["cell"] for _ in range(1000)} == set(range(16))


def test_a_policy_with_a_memory_is_shown_only_the_state_that_it_is_in():
    seen = []
    policy = SimpleNamespace(stateless=False, choices=lambda view: seen.append(view.revealed) or (7,))
    made = Planner(Variant(SHIPPED["pattern"]).rules({}, COIN), policy)
    assert made.plan(0, None) == made.plan(0, None) == reveals(7)
    assert seen == [(), ()]
