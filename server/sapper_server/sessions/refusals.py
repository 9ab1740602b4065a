"""What a client is told when a request raises an error."""

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Refusal
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.play.peer import Peer
from sapper_server.sessions.player import Player
from sapper_server.store.books.ledger import Damaged

# After one of these, the connection goes on.
REFUSALS = Refused, GameError


def refusal_for(error: Refused | GameError, player: Player | None) -> Refusal:
    if isinstance(error, GameError):
        # It was met outside a move, and so changes no round.
        log.seldom("a game has a mistake", detail=str(error))
        error = Refused("game_error", "the game has a mistake, which the server's log names")
    reply = Refusal.of(error)
    if error.code == "store_full" and player:
        # The seed may have changed, and a client takes a new commitment from where it finds a balance.
        reply.balance, reply.commitment = player.cashier.wallet.balance, player.solo.seeds.commitment
    return reply


def give_up(error: Exception, peer: Peer) -> Refused:
    """Close the connection. Gives the answer to each request whose outcome is unknown."""
    if isinstance(error, Damaged):
        log.warning("a wallet is damaged: run `sapper reconcile`", detail=str(error))
        error = Unavailable("this wallet's record is damaged: tell the operator")
    if isinstance(error, Unavailable | Replaced):
        peer.close(*error.closing)
        return Refused("unavailable", str(error))
    log.bug("a frame failed", error)
    peer.close(CloseCode.BUG, "the server failed")
    return Refused("unavailable", "the server failed: `history` will have the outcome")
