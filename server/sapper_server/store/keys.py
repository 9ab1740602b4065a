"""Every key and channel. Keys that one script touches share a hash tag, so that they work on a cluster."""

FORMAT_VERSION = b"2"

FORMAT = "sapper:format"
WALLETS = "sapper:wallets"
CONFIRMED = "sapper:wallets:confirmed"
LOOKALIKES = "sapper:wallets:lookalikes"
WATCHLIST = "sapper:wallets:watchlist"
SWEEP = "sapper:wallets:sweep"
LEASES = "sapper:{workers}:leases"
TABLES = "sapper:{workers}:tables"
LISTINGS = "sapper:{workers}:listings"
EVIDENCE = "sapper:{evidence}:games"
SIGNING = "sapper:signing"
STANDINGS = "sapper:{leaders}:standings"


def wallet(wallet_id: str) -> tuple[str, str]:
    """A wallet's hash and its ledger."""
    return f"sapper:{{{wallet_id}}}:wallet", f"sapper:{{{wallet_id}}}:ledger"


def wallet_id(key: str) -> str:
    return key.removeprefix("sapper:{").rpartition("}")[0]


def board(board_id: str) -> str:
    return f"sapper:board:{board_id}"


def leaders(day: int | None) -> str:
    return f"sapper:{{leaders}}:{'all' if day is None else day}"


def evidence_batch(worker: str) -> str:
    return f"sapper:{{evidence}}:batch:{worker}"


def pulse(worker: str) -> str:
    return f"sapper:{{{FORMAT}}}:pulse:{worker}"


def everyone(database: int) -> str:
    return f"sapper:to:db{database}"


def inbox(worker: str) -> str:
    return f"sapper:to:{worker}"


STOPPED = "sapper:{games}:stopped"


def edge_checks(version: str) -> str:
    return f"sapper:{{games}}:checks:{version}"


def refusals(version: str) -> str:
    return f"sapper:{{games}}:refusals:{version}"


def checking(version: str) -> str:
    return f"sapper:{{games}}:checking:{version}"
