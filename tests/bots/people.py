"""All that the page and the terminal send in solo play, unless their player asks for something."""

GREETING = {"resume": True, "receipts": True, "scenes": True}
TERMINAL_SENDS = {
    "games": set(),
    "hello": {"token", "name", "replace", *GREETING},
    "start": {"game", "stake", "options", "commitment", "client_seed"},
    "move": {"move"},
    "bank": set(),
    "refill": set(),
    "history": {"limit", "outlook", "scenes"},
}
PEOPLE_SEND = TERMINAL_SENDS | {
    "feed": {"on"},
    "leaderboard": {"period", "limit"},
    "preview": {"game", "options"},
    "guide": {"game", "stake", "options"},
    "odds": set(),
}


def kinds(frames):
    """Each op with the fields that it came with. A person's frame is one request."""
    return {(frame["op"], *sorted(frame.keys() - {"op", "token", "name"})) for frame in frames}
