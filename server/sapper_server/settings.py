"""What an operator can set. The manual's reference is made from these descriptions."""

from typing import Annotated

from msgspec import Meta, Struct, field

from sapper_engine.protocol import DEFAULT_PORT

_Count = Annotated[int, Meta(ge=1, le=2**53)]
_Seconds = Annotated[float, Meta(ge=0.05, le=10**7)]


def _about(text: str, **bounds: int) -> Meta:
    return Meta(description=text, ge=bounds.get("least"), le=bounds.get("most"))


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    frame_bytes: Annotated[
        int,
        _about(
            "The largest frame that a client may send. A larger one closes its connection with 1009.",
            least=1024,
            most=1 << 20,
        ),
    ] = 64 * 1024
    frame_nesting: Annotated[
        int, _about("How deeply a frame may nest. A deeper one gets `bad_frame`.", least=3, most=100)
    ] = 8
    unsent_bytes: Annotated[
        int,
        _about(
            "How much may wait for a client that doesn't read, before it is dropped. "
            "Well before that, its requests wait until it reads.",
            least=1 << 20,
        ),
    ] = 2 << 20
    hello_seconds: Annotated[
        _Seconds, _about("How long a connection may take to say `hello`, or to send an HTTP request.")
    ] = 10
    idle_seconds: Annotated[
        _Seconds, _about("A connection that sends no request for this long is closed with 1008.")
    ] = 1800
    round_seconds: Annotated[
        _Seconds, _about("How long a round may stay open or waiting. The server then ends it.")
    ] = 1800
    ping_seconds: Annotated[
        _Seconds, _about("A silent client is pinged after this long, and dropped after as long again.")
    ] = 20
    requests_per_second: Annotated[
        _Count,
        _about(
            "The requests that one connection may make, in bursts of twice as many. Further ones get "
            "`rate_limited`, and a client that doesn't slow down is closed with 1008."
        ),
    ] = 100
    connections_per_address: Annotated[
        _Count, _about("The connections that one address may have to each worker. Further ones get HTTP 429.")
    ] = 100
    wallets_per_address_hour: Annotated[
        _Count,
        _about("The wallets that one address may open in an hour on each worker, before `rate_limited`."),
    ] = 60
    connections: Annotated[
        _Count, _about("The WebSockets that each worker takes. Further ones get HTTP 503.")
    ] = 20_000
    wallets: Annotated[
        _Count, _about("The wallets that the store may hold. Opening another gets `store_full`.")
    ] = 1_000_000
    unused_wallet_days: Annotated[
        float,
        _about(
            "A wallet that was not used for this long is deleted. With 0, wallets are kept for ever.",
            least=0,
            most=10**5,
        ),
    ] = 0
    redis_megabytes: Annotated[
        int,
        _about(
            "The memory of the private Redis. With 0 it is half of the machine's or the container's, "
            "since Redis can take as much again while it rewrites its log.",
            least=0,
            most=2**40,
        ),
    ] = 0
    ledger_entries: Annotated[
        int,
        _about(
            "How many of a wallet's ledger entries are kept in full, for `history`. "
            "Older ones are checked, and replaced by their totals.",
            least=4,
        ),
    ] = 2_000
    tables: Annotated[
        _Count, _about("The tables that the store may have. Opening another gets `table_full`.")
    ] = 1_000
    watchers: Annotated[_Count, _about("How many may watch one table. Others get `table_full`.")] = 2_000
    exempt_loopback: Annotated[
        bool,
        _about(
            "Whether clients on this machine are spared `requests_per_second` and the two limits for an "
            "address. A request that a proxy forwards counts against the address that it came from."
        ),
    ] = True


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, _about("The address to listen on. With `0.0.0.0`, other machines can connect.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, _about("The port to listen on. 0 picks a free one.", least=0, most=65535)] = (
        DEFAULT_PORT
    )
    workers: Annotated[
        int,
        _about("The processes that share the port. One that dies or hangs is replaced.", least=1, most=256),
    ] = 1
    origins: Annotated[
        tuple[str, ...], _about("Other sites whose pages may connect, such as `https://games.example`.")
    ] = ()
    frame_ancestors: Annotated[
        tuple[str, ...], _about("The sites that may show the page in a frame, written as for `origins`.")
    ] = ()
    proxies: Annotated[
        tuple[str, ...],
        _about("Addresses or networks whose `X-Forwarded-For` is believed, as this machine's own is."),
    ] = ()
    tls_cert: Annotated[
        str | None, _about("A PEM file with a certificate chain. The server then speaks only TLS.")
    ] = None
    tls_key: Annotated[str | None, _about("A PEM file with that certificate's private key.")] = None
    signing_key: Annotated[
        str | None,
        _about("A PEM file with the Ed25519 key that signs receipts. Without one, the store keeps a key."),
    ] = None

    redis: Annotated[
        str | None,
        _about("The URL of a Redis, or of any node of a cluster. Without one, the server runs its own."),
    ] = None
    data_dir: Annotated[
        str | None,
        _about(
            "Where the private Redis keeps the wallets. Without one, it is your user data folder, "
            "which is `~/.local/share/sapper` on Linux."
        ),
    ] = None
    fetch_redis: Annotated[
        bool, _about("Whether Redis may be fetched from conda-forge, if none is installed.")
    ] = True
    durable: Annotated[
        bool,
        _about(
            "With false, you accept the loss of wallets: the private Redis keeps nothing on disk, "
            "and a Redis of your own is served however it is set."
        ),
    ] = True
    replicas: Annotated[
        Annotated[int, Meta(ge=0, le=16)] | None,
        _about(
            "How many replicas must have a write before the player is told. "
            "Without a number, it is one whenever the primary has any."
        ),
    ] = None

    lease_seconds: Annotated[
        _Seconds,
        _about("A worker that is silent for this long counts as dead. Give all servers of a store the same."),
    ] = 10
    patience_seconds: Annotated[
        _Seconds, _about("How long a request waits for Redis, before it gets `unavailable`.")
    ] = 10
    shutdown_seconds: Annotated[
        _Seconds, _about("How long a stopping server may take to finish its writes.")
    ] = 10
    turn_seconds: Annotated[_Seconds, _about("How long a seat at a table may take to decide.")] = 10

    game_seconds: Annotated[
        _Seconds, _about("How long one call into a game may take. A game that takes longer is stopped.")
    ] = 2
    analysis_seconds: Annotated[
        _Seconds, _about("How long the server may work on one set of odds, one guide or one page of history.")
    ] = 25
    analysis_processes: Annotated[
        int, _about("The most processes that each worker starts for such work.", least=1, most=256)
    ] = 6
    states: Annotated[
        int,
        _about(
            "How many states of a game the solvers may visit. A larger game is sampled instead. "
            "Two million take about a minute and 1 GiB.",
            least=1_000,
            most=10**9,
        ),
    ] = 200_000

    limits: Limits = field(default_factory=Limits)

    @property
    def takeover_seconds(self) -> float:
        """How long to wait for a wallet or a table, which a dead worker keeps until its lease has lapsed."""
        return self.patience_seconds + 2 * self.lease_seconds
