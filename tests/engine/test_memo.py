from sapper_engine.rules.memo import Memo


def test_the_largest_cache_is_forgotten_first_and_all_stay_within_the_limit(monkeypatch):
    monkeypatch.setattr("sapper_engine.rules.memo.LIMIT", 100)
    memo, steady, flood = Memo(), {}, {}
    for key in range(10):
        memo.keep(steady, key, key)
    for key in range(1_000):
        memo.keep(flood, key, key, 2)
        assert len(steady) == 10 <= 100 - 2 * len(flood)
    many = [{} for _ in range(1_000)]
    for cache in many:
        memo.keep(cache, 0, 0, 5)
    assert 0 < 5 * sum(map(len, many)) <= 100
