"""The benchmarks, and a locustfile for `locust -f`. The manual explains both."""
