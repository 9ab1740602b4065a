"""Who may connect, and from where."""

import ipaddress
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from sapper_engine.errors import SapperError, quoted
from sapper_server.monitoring import log
from sapper_server.settings import Settings

# As browsers send it for a site. Their other origin, `null`, is one that any site can take.
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+")
# Some load balancers forward `203.0.113.5:50001` or `[2001:db8::1]:50001`.
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([^:]+):\d+")
# In the standard header, as in `for="[2001:db8::1]:50001";proto=https`.
_FOR = re.compile(r'\bfor="?([^";,]*)', re.IGNORECASE)

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Admission:
    """A client's `address` is what its limits are counted under, and None where it is exempt."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._origins = _read_origins("origins", settings.origins)
        # The sites that may show our pages in a frame.
        self.frame_ancestors = _read_origins("frame_ancestors", settings.frame_ancestors)
        self._local_only = settings.host == "localhost" or _is_loopback(_parse(settings.host))
        try:
            self._proxies = [ipaddress.ip_network(proxy, strict=False) for proxy in settings.proxies]
        except ValueError as error:
            raise SapperError(f"proxies takes addresses or networks, such as 10.0.0.0/8: {error}") from None
        self._connections: Counter[str] = Counter()

    def address(self, peer: str, headers: Mapping[str, str] | None = None) -> str | None:
        """Who is connecting. Until its headers have come, a listed proxy is nobody."""
        address = _parse(peer)
        if headers is None and self._is_listed(address):
            return None
        for hops in _forwarded(headers or {}):
            # Each proxy appends the address that it saw. What stands before ours is the client's own word.
            while hops and (_is_loopback(address) or self._is_listed(address)):
                address = _read_hop(hops.pop())
        if address is None:
            return "unknown"
        if address.is_loopback and self._limits.exempt_loopback:
            return None
        # One IPv6 subscriber has a whole /64.
        return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))

    def enter(self, address: str | None) -> bool:
        if address is not None:
            if self._connections[address] >= self._limits.connections_per_address:
                return False
            self._connections[address] += 1
        return True

    def leave(self, address: str | None) -> None:
        if address is not None:
            self._connections[address] -= 1
            if not self._connections[address]:
                del self._connections[address]

    def has_room_to_spare(self, address: str | None) -> bool:
        return address is None or self._connections[address] <= self._limits.connections_per_address / 2

    def origin_fault(self, origin: str | None, host: str | None) -> str | None:
        """Why a browser page may not connect, if it may not."""
        if origin is None or origin.lower() in self._origins:
            return None
        try:
            page = urlsplit(origin.lower())
            # Any site can point a name of its own at loopback, so there a name proves nothing.
            named_well = not self._local_only or page.hostname == "localhost" or _parse(page.hostname or "")
        except ValueError:
            return "the Origin header can't be read"
        if page.netloc == (host or "").lower() and named_well:
            return None
        return f"the origin {quoted(origin)} is not allowed: list it under `origins` in the settings"

    def _is_listed(self, address: _Address | None) -> bool:
        return address is not None and any(address in network for network in self._proxies)


def _read_origins(setting: str, typed: Sequence[str]) -> list[str]:
    origins = [origin.lower().rstrip("/") for origin in typed]
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise SapperError(
                f"{setting} takes a scheme and a host, such as https://games.example, not {quoted(origin)}"
            )
    return origins


def _forwarded(headers: Mapping[str, str]) -> list[list[str]]:
    """The addresses in each kind of forwarding header, the most usual kind first."""
    kinds = [
        headers.get("x-forwarded-for", "").split(","),
        _FOR.findall(headers.get("forwarded", "")),
        headers.get("x-real-ip", "").split(","),
    ]
    return [[hop.strip() for hop in hops if hop.strip()] for hops in kinds]


def _read_hop(entry: str) -> _Address | None:
    with_port = _WITH_PORT.fullmatch(entry)
    address = _parse(with_port[1] or with_port[2] if with_port else entry)
    if address is None:
        log.seldom(
            "a forwarding header has no address: all such clients share one limit", entry=quoted(entry)
        )
    return address


def _parse(text: str) -> _Address | None:
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_loopback(address: _Address | None) -> bool:
    return address is not None and address.is_loopback
