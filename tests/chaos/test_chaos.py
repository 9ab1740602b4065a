from tests.chaos.run import FAULTS, chaos


async def test_each_kind_of_fault_once_loses_no_coin():
    result = await chaos(faults=len(FAULTS), rounds=500, seed=1)
    assert result["problems"] == []
    assert len(result["faults"]) == len(FAULTS)
    assert result["receipts at tables"] > 0
