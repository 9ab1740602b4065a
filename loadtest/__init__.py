"""Locust scenarios and benchmarks. `docs/performance.md` explains both."""
