"""What vector environments and tree search need."""

import copy
from collections import Counter

import gymnasium
import numpy as np
import pytest

import sapper.gym
from tests.engine import oracle


def make(name, **options):
    return gymnasium.make(f"sapper/{name}-v0", **options).unwrapped


def test_no_mask_is_ever_empty():
    envs = gymnasium.make_vec("sapper/Pattern-v0", num_envs=4, mines=9)
    _, info = envs.reset(seed=1)
    ended = 0
    for _ in range(100):
        assert info["action_mask"].any(axis=1).all()
        _, _, done, _, info = envs.step(info["action_mask"].argmax(axis=1))
        ended += done.sum()
    assert ended > 20


def test_reset_takes_other_options():
    env = make("Pattern")
    env.reset(seed=1, options={"mines": np.float32(12)})
    assert env.reset()[1]["action_mask"].sum() == len(oracle.pattern_choices(12, []))
    for env, options in ((env, {"mines": 13}), (env, [1]), (make("Classic"), {"cells": 9})):  # noqa: B020
        with pytest.raises(sapper.SapperError):
            env.reset(options=options)


@pytest.mark.parametrize(
    ("name", "chance"), [("Pattern", len(oracle.support(3, [0, 1])) / 422), ("Classic", 21 / 24)]
)
def test_a_fork_draws_afresh_all_that_was_not_shown(name, chance):
    env = make(name)
    seed = next(seed for seed in range(99) if env.reset(seed=seed) and not env.step(0)[2])
    before = env.render(), env._round.dealt
    forks = [env.fork() for _ in range(2_000)]
    assert np.mean([not fork.step(1)[2] for fork in forks]) == pytest.approx(chance, abs=0.03), seed
    assert (env.render(), env._round.dealt, env._round.moves) == (*before, [0])
    with pytest.warns(UserWarning, match="fork"):
        copy.deepcopy(env)


def test_a_fork_of_a_game_that_draws_as_it_goes():
    env = make("Game", game="towers", doors=2)
    env.reset(seed=1)
    assert Counter(env.fork(seed).step(0)[2] for seed in range(400))[True] == pytest.approx(200, abs=40)


def test_the_optimal_policy_earns_the_optimum():
    env, rewards = make("Pattern", mines=9, target=3), []
    env.reset(seed=1)
    for _ in range(3_000):
        ended = not env.reset()
        while not ended:
            _, reward, ended, _, _ = env.step(env.optimal_action())
        rewards.append(reward)
    assert np.mean(rewards) == pytest.approx(float(env.optimum()), abs=0.03)
