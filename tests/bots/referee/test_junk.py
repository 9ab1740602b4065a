"""Whatever a server puts in any field, the bots end with a verdict or a message, and never a traceback."""

import itertools
import json
import random

import pytest

from sapper_bots.runner.run import BotRun
from tests.bots.tools import HangUp, job, spoil

PLAY = {
    "solo": {"game": "ladder"},
    "repeated": {"frame_sizes": {0: 3}, "policy": "first:2"},
    "stepwise": {"game": "hilo", "stepwise": True},
    "cut off": {"allow_faults": True},
    "table": {"seats": 2, "connections": 2},
    "people": {"seats": 2, "table": "lounge"},
}


@pytest.mark.parametrize("how", PLAY)
async def test_junk_in_any_field(meddler, monkeypatch, tmp_path, request, how):
    monkeypatch.setattr("sapper_bots.runner.run._GRACE_SECONDS", 0.05)
    chance, stopped = random.Random(how), 0
    for number in range(10):
        messages, victim = itertools.count(), chance.randrange(24 if "seats" in PLAY[how] else 6)

        def lie(*frame, messages=messages, victim=victim):
            place = next(messages)
            if how == "cut off" and place == 1:
                raise HangUp
            if place == victim:
                spoil(frame[-1], chance)

        more = PLAY[how] | ({"table": f"lounge {number}"} if how == "people" else {})
        url, policy = await meddler(lie, events=lie), more.pop("policy", "random:2")
        played = job(url, policy, rounds=3, timeout=0.5, seconds=1, patience=0.2, **more)
        outcome = await BotRun(played).play()
        stopped += bool(outcome.foul or outcome.error)
        if outcome.foul:
            assert json.loads(outcome.foul.save(tmp_path).read_text())["reason"].isprintable()
    assert stopped
