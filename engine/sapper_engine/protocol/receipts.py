"""Receipts: what a server said, signed as a compact JWS with Ed25519, so that anyone can check it."""

from functools import lru_cache
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import OKPKey

from sapper_engine.errors import SapperError
from sapper_engine.protocol.requests import OPERATIONS
from sapper_engine.rules.contract import Fields

_ALGORITHM = "EdDSA"
_UNSIGNED = ("token", "receipt")


class BadReceipt(SapperError):
    """A receipt that was altered, or that speaks of something else."""


class Receipt(msgspec.Struct, frozen=True, gc=False):
    """The payload. `request` is None for an event, and `number` counts up on each connection."""

    request: Fields | None
    reply: Fields
    wallet: str
    connection: str
    era: str
    number: int
    time: int


class _Registry(jws.JWSRegistry):
    max_payload_length = 2 << 20

    def get_alg(self, name: str) -> Any:
        # The library prefers the newer name "Ed25519", which many others can't read yet.
        if name != _ALGORITHM:
            raise ValueError(f"its algorithm is not {_ALGORITHM}")
        return self.algorithms[name]


_REGISTRY = _Registry()


class SigningKey:
    def __init__(self, secret: bytes) -> None:
        """Any 32 bytes are an Ed25519 private key."""
        self._key = OKPKey.import_key(Ed25519PrivateKey.from_private_bytes(secret))
        self.thumbprint = self._key.thumbprint()
        public = self._key.as_dict(private=False)
        self.jwk: Fields = {**public, "kid": self.thumbprint, "alg": _ALGORITHM, "use": "sig"}
        self._header = {"alg": _ALGORITHM, "jwk": public, "kid": self.thumbprint}

    def sign(self, payload: bytes) -> str:
        return jws.serialize_compact(self._header, payload, self._key, registry=_REGISTRY)


class Signer:
    """The receipts of one connection. Keep `era` at the one in which its wallet was last read or written."""

    def __init__(self, key: SigningKey, wallet: str, connection: str, era: str) -> None:
        self._key = key
        self._origin = (wallet, connection)
        self.era = era
        self._count = 0

    def sign(self, request: object, reply: object, milliseconds: int) -> str:
        """Both are anything that msgspec encodes as a map. An event's `request` is None."""
        self._count += 1
        asked = None if request is None else _signed_part(request)
        receipt = Receipt(asked, _signed_part(reply), *self._origin, self.era, self._count, milliseconds)
        return self._key.sign(msgspec.json.encode(receipt))


def open_receipt(text: object) -> tuple[str, Receipt]:
    """The thumbprint of the key that signed it, and what it says."""
    try:
        if not isinstance(text, str):
            raise TypeError
        signed = jws.extract_compact(text.encode(), registry=_REGISTRY)
        key, thumbprint = _public_key(**signed.protected["jwk"])
        if jws.validate_compact(signed, key, registry=_REGISTRY):
            return thumbprint, msgspec.json.decode(signed.payload, type=Receipt)
    except (JoseError, ValueError, TypeError, KeyError, AssertionError, RecursionError):
        raise BadReceipt("the receipt is not a signed statement of a Sapper server") from None
    raise BadReceipt("the receipt's signature does not fit its contents")


def thumbprint_of(jwk: Fields) -> str:
    """By RFC 7638. Raises `ValueError` for anything but an Ed25519 key."""
    try:
        return _public_key(**jwk)[1]
    except (JoseError, TypeError) as error:
        raise ValueError(error) from None


def check_reply(receipt: Receipt, reply: Fields) -> None:
    # Through JSON, in which the receipt was written, since a reply may have come as MessagePack.
    said = _signed_part(reply)
    if said != receipt.reply and msgspec.json.decode(msgspec.json.encode(said)) != receipt.reply:
        raise BadReceipt("the receipt is for another reply than the one that came")


def check_request(receipt: Receipt, request: Fields | None) -> None:
    """The server signs a request as it read it, with its defaults filled in."""
    if _as_read(receipt.request) != _as_read(request):
        raise BadReceipt("the receipt is for another request than the one that was sent")


def _as_read(request: Fields | None) -> object:
    try:
        return request and msgspec.convert(_signed_part(request), OPERATIONS[request["op"]])
    except (msgspec.ValidationError, KeyError, TypeError):
        return request


def _signed_part(message: object) -> Fields:
    fields: Fields = message if isinstance(message, dict) else msgspec.to_builtins(message)
    return {name: value for name, value in fields.items() if name not in _UNSIGNED}


def _public_key(*, kty: Any, crv: Any, x: Any, **_: object) -> tuple[OKPKey, str]:
    if (kty, crv) != ("OKP", "Ed25519"):
        raise ValueError("it is not an Ed25519 key")
    return _imported(x)


@lru_cache(maxsize=64)
def _imported(x: str) -> tuple[OKPKey, str]:
    key = OKPKey.import_key({"kty": "OKP", "crv": "Ed25519", "x": x})
    return key, key.thumbprint()
