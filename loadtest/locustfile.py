"""The users of `sapper load`, for those who run Locust themselves: `locust -f loadtest/locustfile.py`."""

from sapper.commands.load.locustfile import *  # noqa: F403
