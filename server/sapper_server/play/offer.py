"""The games that a server offers. One that has had to void a round takes no new ones."""

from collections.abc import Mapping

import msgspec

from sapper_engine.errors import GameError, Refused
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.protocol.sent import SentGameInfo
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_server.monitoring import log
from sapper_server.store.peers.bus import Bus


class Stopped(msgspec.Struct):
    name: str
    source: str | None


class Offer:
    def __init__(self, variants: Mapping[str, Variant], bus: Bus) -> None:
        self.variants = variants
        self.published = [msgspec.convert(variant.describe(), SentGameInfo) for variant in variants.values()]
        self.recorded = Catalogue(variant.game for variant in variants.values()).recorded
        self.quick = {name for name, variant in variants.items() if variant.usual.has_own_chances}
        self.stopped: set[str] = set()
        self._bus = bus
        bus.on(Stopped, self._stop)

    def rules(self, name: str, options: Mapping[str, int], stake: int) -> Rules:
        """For a new round."""
        if name in self.stopped:
            raise Refused("game_error", f"{name} has a mistake, and takes no new rounds until it is mended")
        return find(self.variants, name).rules(options, stake)

    def has(self, variant: Variant) -> bool:
        """Whether that game is on offer, with those settings."""
        offered = self.variants.get(variant.name)
        return offered is not None and (offered.game, offered.settings) == (variant.game, variant.settings)

    def stop(self, rules: Rules, error: GameError) -> None:
        """Otherwise a player could steer each bad hand into the mistake, and have the stake back."""
        log.warning("voided a round and stopped its game", game=rules.name, detail=str(error))
        self._stop(stopped := Stopped(rules.name, rules.variant.source))
        self._bus.broadcast(stopped)

    def _stop(self, stopped: Stopped) -> None:
        if (variant := self.variants.get(stopped.name)) and variant.source == stopped.source:
            self.stopped.add(stopped.name)
