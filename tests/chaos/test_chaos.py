import sys

import pytest

from tests.chaos.rigs import RIGS, Rig
from tests.chaos.run import GIVE_UP_SECONDS, chaos


@pytest.mark.parametrize("store", RIGS)
async def test_each_kind_of_fault_once_loses_no_coin_and_no_round(store):
    if store == "private" and sys.platform != "linux":
        pytest.skip("a full disk is made with prlimit")
    # The faults that all stores have are made on the first.
    kinds = [kind for kind in RIGS[store].FAULTS if store == "replicated" or kind not in Rig.FAULTS]
    result = await chaos(store, len(kinds), rounds=0, seed=1, kinds=kinds, longest=2, limit=GIVE_UP_SECONDS)
    assert result["problems"] == []
    assert set(result["faults"]) == set(kinds)
    assert result["bots' rounds at tables"] > 0
