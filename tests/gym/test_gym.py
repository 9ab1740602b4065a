import copy
import math
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from sapper import COIN, SapperError
from tests.staking.test_bankroll import Double

NAMES = ["Pattern", "Classic", "Ladder"]


def make(name, **settings):
    return gymnasium.make(f"sapper.gym:sapper/{name}-v0", **settings)


def rewards(env, episodes, seed=1):
    """Of the policy that reveals the lowest cell and banks."""
    env.reset(seed=seed)
    found = []
    for _ in range(episodes):
        _, reward, ended, _, _ = env.step(0)
        if not ended:
            assert reward == 0
            _, reward, ended, _, _ = env.step(env.action_space.n - 1)
        assert ended
        found.append(reward)
        env.reset()
    return found


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_the_checker_has_no_complaint(name):
    env = make(name).unwrapped
    check_env(env)
    assert env.action_space.n == {"Pattern": 17, "Classic": 26, "Ladder": 2}[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_fixes_the_episodes(name):
    env = make(name)
    assert rewards(env, 200) == rewards(env, 200) != rewards(env, 200, seed=2)


def test_the_reward_is_the_net_profit_in_stakes():
    found = rewards(make("Pattern", mines=3, stake=2), 5000)
    assert sorted(set(found)) == pytest.approx([-1, 0.1920375])
    assert found.count(-1) / 5000 == pytest.approx(102 / 524, abs=4 * math.sqrt(0.157 / 5000))


def test_a_target_makes_the_reward_a_hit_or_a_miss():
    env = make("Classic", mines=13, target="2x")
    assert set(rewards(env, 100)) == {0, 1}
    assert set(rewards(make("Classic", mines=12, target=2), 100)) == {0}
    assert env.unwrapped.optimum() == Fraction(12, 25)


def test_the_optimum_without_a_target():
    assert make("Pattern", mines=12).unwrapped.optimum() == Fraction(-4, 100)
    assert make("Classic").unwrapped.optimum() == 0  # by banking at once


@pytest.mark.parametrize("name", NAMES)
def test_the_mask_says_exactly_what_is_legal_and_nothing_hidden_shows(name):
    env = make(name, render_mode="ansi").unwrapped
    env.action_space.seed(1)
    observation, info = env.reset(seed=1)
    sights = {}
    for _ in range(3000):
        assert observation in env.observation_space
        assert env.action_masks().tolist() == info["action_mask"].tolist()
        sight = info["action_mask"].tolist(), info["quote"], env.render()
        assert sights.setdefault(observation.tobytes(), sight) == sight
        action = env.action_space.sample()
        after, _, ended, truncated, following = env.step(action)
        assert following["refused"] == (not info["action_mask"][action])
        assert not following["refused"] or (not ended and np.array_equal(after, observation))
        # What an agent does to its copies changes nothing.
        observation[:], info["action_mask"][:] = 9, 9
        observation, info = env.reset() if ended or truncated else (after, following)


def test_an_agent_that_ignores_the_mask_forfeits():
    env = make("Pattern")
    env.reset(seed=1)
    outcomes = [env.step(16)[1:4] for _ in range(100)]
    assert outcomes == [(0, False, False)] * 99 + [(-1, False, True)]
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_the_text_of_a_board():
    env = make("Classic", cells=9, mines=1, render_mode="ansi")
    env.reset(seed=1)
    assert not env.step(4)[2]
    assert [line.split() for line in env.render().splitlines()] == [
        ["0", "1", "2"], ["3", "[ok]", "5"], ["6", "7", "8"], ["open,", "quote", "1.119375"]
    ]  # fmt: skip


def test_a_copy_plays_on_as_the_original_does():
    env = make("Ladder")
    env.reset(seed=3)
    with pytest.warns(UserWarning, match="fork"):
        twin = copy.deepcopy(env)
    for _ in range(20):
        assert data_equivalence([env.reset(), env.step(0)], [twin.reset(), twin.step(0)])


def test_vector_environments_work():
    envs = gymnasium.make_vec("sapper.gym:sapper/Pattern-v0", 3, mines=np.int64(4))
    envs.reset(seed=1)
    assert envs.step(np.array([0, 1, 16]))[4]["refused"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    "settings", [{"mines": 13}, {"stake": 0.5}, {"target": -1}, {"mine": 3}, {"settings": 5}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(SapperError):
        make("Pattern", **settings)


@pytest.mark.parametrize(
    "action", [1.0, np.float32(1), np.array(1), np.array([1]), np.array([[1.0]]), np.int8(1)]
)
def test_a_whole_number_of_any_type_is_an_action(action):
    env = make("Classic", mines=1)
    env.reset(seed=1)
    assert np.flatnonzero(env.step(action)[0]).tolist() == [1]


@pytest.mark.parametrize("action", [1.5, math.nan, "1", None, [1], np.array([1, 2]), -1, 26, 10**30])
def test_any_other_action_is_named_and_changes_nothing(action):
    env = make("Classic", mines=1)
    env.reset(seed=1)
    with pytest.raises(SapperError, match="a whole number from 0 to 25"):
        env.step(action)
    assert env.step(25)[1:3] == (0, True)


def test_further_stakes_count_against_the_reward():
    env, seen = make("Game", game=Double, stake=2, render_mode="ansi").unwrapped, set()
    for seed in range(20):
        info = env.reset(seed=seed)[1]
        assert (info["staked"], info["costs"].tolist()) == (2 * COIN, [4 * COIN, 0, 0])
        _, reward, _, _, info = env.step(0)
        seen.add((reward, info["staked"], env.render().splitlines()[-1]))
    assert seen == {(3, 6 * COIN, "banked, payout 12, staked 6"), (-3, 6 * COIN, "lost, payout 0, staked 6")}
    # Raise on a six, and otherwise call.
    assert env.optimum() == Fraction(1, 6) * 3 + Fraction(5, 6) * Fraction(1 - 4, 5)
