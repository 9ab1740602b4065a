"""The only code that knows Redis."""

from sapper_server.store.books.boards import Boards
from sapper_server.store.books.index import Index
from sapper_server.store.books.leaderboard import Leaderboard
from sapper_server.store.books.wallets import Wallets
from sapper_server.store.books.watchlist import Watchlist
from sapper_server.store.books.writer import Writer
from sapper_server.store.peers.bus import Bus
from sapper_server.store.peers.directory import Directory
from sapper_server.store.peers.leases import Leases, new_worker_id
from sapper_server.store.redis.client import RedisClient
from sapper_server.tasks import Tasks


class Store:
    """One worker's use of Redis."""

    def __init__(self, client: RedisClient) -> None:
        self.worker = new_worker_id()
        self.client = client
        # All background work that may need Redis. It is stopped before the client is closed.
        self.tasks = Tasks()
        self.writer = Writer(client)
        self.boards = Boards(client)
        self.index = Index(client)
        self.wallets = Wallets(client, self.writer, self.index)
        self.watchlist = Watchlist(client)
        self.leases = Leases(client)
        self.bus = Bus(client, self.tasks, self.worker)
        self.directory = Directory(client)
        self.leaderboard = Leaderboard(client, self.wallets)

    async def aclose(self) -> None:
        self.writer.close()
        await self.tasks.stop()
        await self.client.aclose()
