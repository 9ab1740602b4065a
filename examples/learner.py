"""Tabular Q-learning: how to reach 5× on a board of 9 mines, beside the exact optimum."""

import random
from collections import Counter, defaultdict

import gymnasium

env = gymnasium.make("sapper.gym:sapper/Pattern-v0", mines=9, target=5)
dice = random.Random(1)
# Hopeful first values make the learner try everything.
value = defaultdict(lambda: [1.0] * env.action_space.n)
visits = Counter()


def legal(info):
    return info["action_mask"].nonzero()[0].tolist()


def episode(learning):
    observation, info = env.reset()
    while True:
        state = observation.tobytes()
        explore = learning and dice.random() < 0.2
        action = dice.choice(legal(info)) if explore else max(legal(info), key=value[state].__getitem__)
        observation, reward, ended, _, info = env.step(action)
        if learning:
            later = reward if ended else max(value[observation.tobytes()][move] for move in legal(info))
            visits[state, action] += 1
            value[state][action] += (later - value[state][action]) / visits[state, action] ** 0.8
        if ended:
            return reward


def success_rate(rounds=20_000):
    return sum(episode(learning=False) for _ in range(rounds)) / rounds


env.reset(seed=1)
print(f"untrained: {success_rate():.2%}")
for _ in range(100_000):
    episode(learning=True)
print(f"learned:   {success_rate():.2%}")
print(f"optimum:   {float(env.unwrapped.optimum()):.2%}")
