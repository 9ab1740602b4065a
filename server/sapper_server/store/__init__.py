"""The only code that knows Redis. `docs/architecture.md` describes what is stored."""

from sapper_server.store.boards import Boards
from sapper_server.store.bus import Bus
from sapper_server.store.continuity import Continuity
from sapper_server.store.directory import Directory
from sapper_server.store.index import Index
from sapper_server.store.leaderboard import Leaderboard
from sapper_server.store.leases import Leases
from sapper_server.store.link import Link
from sapper_server.store.wallets import Wallets
from sapper_server.store.writer import Writer
from sapper_server.tasks import Tasks


class Store:
    def __init__(self, link: Link, tasks: Tasks) -> None:
        self.link = link
        self.writer = Writer(link, tasks)
        self.boards = Boards(link)
        self.index = Index(link)
        self.wallets = Wallets(link, self.writer, self.boards, self.index)
        self.leases = Leases(link)
        self.bus = Bus(link, tasks)
        self.directory = Directory(link)
        self.leaderboard = Leaderboard(link, self.wallets)
        self.continuity = Continuity(link)
