"""A worker's side of the network: it accepts connections, keeps their clocks, and closes them."""

import asyncio
import socket
import ssl
import time

from sapper_engine.protocol.errors import CloseCode
from sapper_server.monitoring.figures import Figures
from sapper_server.settings import Settings
from sapper_server.store.signing import Keys
from sapper_server.tasks import Tasks
from sapper_server.transport.admission import Admission
from sapper_server.transport.connection import Gateway, OpenSession
from sapper_server.transport.greeting import Greeting, Reception
from sapper_server.transport.pages import Pages
from sapper_server.transport.reports import Reports

_CLOCKS_IN_A_ROW = 500


class Listener:
    def __init__(
        self,
        settings: Settings,
        open_session: OpenSession,
        reports: Reports,
        keys: Keys,
        figures: Figures,
        tasks: Tasks,
    ) -> None:
        admission = Admission(settings)
        self._limits = settings.limits
        self._reports = reports
        gateway = Gateway(settings.limits, admission, open_session, figures)
        self._reception = Reception(gateway, Pages(reports, keys, admission.frame_ancestors), tasks)
        self.greetings = self._reception.greetings
        self.connections = gateway.connections

    async def start(self, listening: socket.socket, tls: ssl.SSLContext | None = None) -> None:
        limits, tasks = self._limits, self._reception.tasks
        self._server = await asyncio.get_running_loop().create_server(
            lambda: Greeting(self._reception),
            sock=listening,
            backlog=socket.SOMAXCONN,
            ssl=tls,
            ssl_handshake_timeout=limits.hello_seconds if tls else None,
        )
        clocks = (limits.hello_seconds, limits.idle_seconds, limits.round_seconds, limits.ping_seconds)
        tasks.every(min(1, min(clocks) / 2), self._check_clocks)
        tasks.every(1, self._reports.watch_health)

    def close(self) -> None:
        """Each connection ends once its frame has been answered, and then leaves `connections`."""
        self._server.close()
        # Some may be halfway through their TLS handshakes.
        self._reception.is_closed = True
        for greeting in list(self.greetings):
            greeting.close()
        for connection in self.connections:
            connection.close(CloseCode.SHUTDOWN, "the server is shutting down")

    async def _check_clocks(self) -> None:
        everyone = list(self.connections)
        for first in range(0, len(everyone), _CLOCKS_IN_A_ROW):
            now = time.monotonic()
            for connection in everyone[first : first + _CLOCKS_IN_A_ROW]:
                connection.check_clocks(now)
            await asyncio.sleep(0)
