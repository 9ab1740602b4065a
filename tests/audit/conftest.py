import pytest

from sapper_engine.simulation import checks, walker


@pytest.fixture(autouse=True)
def _short_cross_check(monkeypatch):
    for size in ("SCRIPTED_PAIRS", "RANDOM_ROUNDS", "CASES_AT_OTHER_STAKES"):
        monkeypatch.setattr(checks, size, 10)
    monkeypatch.setattr(walker, "_MERGE_WORK", 1_000)
