"""Answering a frame. Most hold one move, and those go the short way: a call, a write and its callback."""

from functools import partial

from sapper_engine.protocol import requests
from sapper_engine.protocol.encoding import Encoding, read_frame
from sapper_engine.protocol.replies import RoundReply
from sapper_server.sessions.batch import Batch, Request, Sender

_MOVES = (requests.Reveal, requests.Move, requests.Start, requests.Bank)


def answer(session: Sender, data: bytes, encoding: Encoding) -> None:
    found, is_array = read_frame(data, encoding, session.services.settings.limits.frame_nesting)
    player, request = session.player, found[0]
    if player is None:
        session.peer.encoding = encoding
    else:
        player.cashier.turned_down = False
    is_limited = session.bucket is not None and session.bucket.limit(found)
    if is_array or is_limited or not isinstance(request, _MOVES) or player is None or session.peer.closing:
        return Batch(session, found, is_array, encoding).run()
    try:
        reply = player.run(request)
    except Exception as error:
        return Batch(session, found, False, encoding).meet(error)
    if type(reply) is not RoundReply:
        return Batch(session, found, False, encoding).take(reply)
    reply.id = request.id
    return player.cashier.store(partial(_send, session, request, reply, encoding))


def _send(
    session: Sender, request: Request, reply: RoundReply, encoding: Encoding, error: Exception | None
) -> None:
    if error:
        return Batch(session, [request], False, encoding).go_on(error)
    if (player := session.player) and player.outlet.signs:
        reply.receipt = player.sign(request, reply)
    return session.peer.reply(encoding.write(reply))
