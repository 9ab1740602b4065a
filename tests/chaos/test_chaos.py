import asyncio
import sys

import pytest

from sapper_bots.runner import schedule
from sapper_bots.runner.bot_client import BotClient
from tests.chaos.rigs import RIGS, Rig
from tests.chaos.run import GIVE_UP_SECONDS, chaos


@pytest.mark.parametrize("store", RIGS)
async def test_each_kind_of_fault_once_loses_no_coin_and_play_resumes(store, monkeypatch):
    if store == "private" and sys.platform != "linux":
        pytest.skip("a full disk is made with prlimit")

    async def unhurried(client, request):
        await asyncio.sleep(0.05)
        return await advance(client, request)

    # At full speed, as in `make chaos`, the bots would take the cores from all other tests.
    advance = BotClient.advance
    monkeypatch.setattr(BotClient, "advance", unhurried)
    # Every bot must end a round after each fault, those that play move by move too.
    monkeypatch.setattr(schedule, "stepwise_due", lambda rounds: rounds // 2)
    # The faults that all stores have are made on the first.
    kinds = [kind for kind in RIGS[store].FAULTS if store == "replicated" or kind not in Rig.FAULTS]
    result = await chaos(store, len(kinds), rounds=0, seed=1, kinds=kinds, longest=2, limit=GIVE_UP_SECONDS)
    assert result["problems"] == []
    assert set(result["faults"]) == set(kinds)
    assert result["receipts at tables"] > 0
