import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import sapper.gym  # noqa: F401
from tests.games.loading import (
    KINDS,
    flag,
    without_fresh_processes,  # noqa: F401
)


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_is_an_environment(name):
    env, dice = gymnasium.make("sapper/Game-v0", game=flag(name)).unwrapped, random.Random(1)
    check_env(env, skip_render_check=True)
    seen, rewards = set(), []
    for episode in range(60):
        (observation, info), ended = env.reset(seed=episode), False
        while not ended:
            observation, reward, ended, _, info = env.step(dice.choice(np.flatnonzero(info["action_mask"])))
            assert (observation in env.observation_space, info["refused"]) == (True, False)
            seen.add(observation.tobytes())
        rewards.append(reward)
    assert len(seen) > 1
    assert len(set(rewards)) > 1
    for clone in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert (clone.reset(seed=1)[0] == env.reset(seed=1)[0]).all()


def test_options_by_label_and_the_optimum():
    env = gymnasium.make("sapper/Game-v0", game=flag("coin"), side="tails").unwrapped
    assert float(env.optimum()) == pytest.approx(-0.03)
