"""What the Locust users do. Only `locustfile` and `run` import Locust, which patches its whole process."""
