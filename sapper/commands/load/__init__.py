"""What the Locust users do. Only `locustfile` and `swarm` import Locust, which patches its whole process."""
