"""Answering a frame. Most hold one move, and those go the short way: a call, a write and its callback."""

from functools import partial

from sapper_engine.protocol.encoding import Encoding, Invalid, read_frame
from sapper_engine.protocol.replies import RoundReply
from sapper_server.sessions.batch import Batch, Request, Sender


def answer(session: Sender, data: bytes, encoding: Encoding) -> None:
    found, is_array = read_frame(data, encoding, session.services.settings.limits.frame_nesting)
    if session.bucket:
        session.bucket.limit(found)
    player, request = session.player, found[0]
    if player is None:
        session.peer.encoding = encoding
        return Batch(session, found, is_array, encoding).run()
    player.cashier.turned_down = False
    if len(found) > 1 or isinstance(request, Invalid) or session.peer.closing:
        return Batch(session, found, is_array, encoding).run()
    try:
        reply = player.run(request)
    except Exception as error:
        return Batch(session, found, is_array, encoding).meet(error)
    if type(reply) is not RoundReply:
        return Batch(session, found, is_array, encoding).take(reply)
    reply.id = request.id
    return player.cashier.store(partial(_send, session, found, is_array, encoding, reply))


def _send(
    session: Sender,
    found: list[Request],
    is_array: bool,
    encoding: Encoding,
    reply: RoundReply,
    error: Exception | None,
) -> None:
    if error:
        return Batch(session, found, is_array, encoding).go_on(error)
    if (player := session.player) and player.outlet.signs:
        reply.receipt = player.sign(found[0], reply)
    return session.peer.reply(encoding.write([reply] if is_array else reply))
