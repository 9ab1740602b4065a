"""What an operator can set. `docs/operations.md` explains each."""

from typing import Annotated

from msgspec import Meta, Struct, field

from sapper_engine.protocol import DEFAULT_PORT

_Count = Annotated[int, Meta(ge=1, le=2**53)]
_Seconds = Annotated[float, Meta(ge=0.05, le=10**7)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    frame_bytes: Annotated[int, Meta(ge=1024, le=1 << 20)] = 64 * 1024
    frame_nesting: Annotated[int, Meta(ge=3, le=100)] = 8
    unsent_bytes: Annotated[int, Meta(ge=1 << 20)] = 2 << 20
    hello_seconds: _Seconds = 10
    idle_seconds: _Seconds = 1800
    round_seconds: _Seconds = 1800
    ping_seconds: _Seconds = 20
    requests_per_second: _Count = 100
    connections_per_address: _Count = 100
    wallets_per_address_hour: _Count = 60
    connections: _Count = 20_000
    wallets: _Count = 1_000_000
    # With 0, wallets are kept for ever.
    unused_wallet_days: Annotated[float, Meta(ge=0, le=10**5)] = 0
    # Of the private Redis. With 0, half of the machine's memory.
    redis_megabytes: Annotated[int, Meta(ge=0, le=2**40)] = 0
    ledger_entries: Annotated[int, Meta(ge=4)] = 2_000
    tables: _Count = 1_000
    watchers: _Count = 2_000
    exempt_loopback: bool = True


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = DEFAULT_PORT
    workers: Annotated[int, Meta(ge=1, le=256)] = 1
    origins: tuple[str, ...] = ()
    frame_ancestors: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ()
    tls_cert: str | None = None
    tls_key: str | None = None

    redis: str | None = None
    data_dir: str | None = None
    fetch_redis: bool = True
    # Off, the private Redis keeps nothing on disk: for servers that are thrown away.
    durable: bool = True
    replicas: Annotated[int, Meta(ge=0, le=16)] = 0

    lease_seconds: _Seconds = 10
    patience_seconds: _Seconds = 10
    shutdown_seconds: _Seconds = 10
    turn_seconds: _Seconds = 10

    limits: Limits = field(default_factory=Limits)

    @property
    def takeover_seconds(self) -> float:
        """How long to wait for a wallet or a table, which a dead worker keeps until its lease has lapsed."""
        return self.patience_seconds + 2 * self.lease_seconds
