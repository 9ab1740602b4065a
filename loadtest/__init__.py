"""The benchmarks, and a locustfile for `locust -f`. `docs/performance.md` explains both."""
