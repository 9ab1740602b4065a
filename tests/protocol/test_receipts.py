import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.protocol import requests
from sapper_engine.protocol.receipts import (
    BadReceipt,
    Signer,
    SigningKey,
    check_reply,
    check_request,
    open_receipt,
)


def decoded(part):
    return base64.urlsafe_b64decode(part + "==")


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).rstrip(b"=").decode()


# The example key of RFC 8037, appendix A.
KEY = SigningKey(decoded("nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"))
THUMBPRINT = "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"
REPLY = {"id": 1, "ok": True, "balance": 5, "token": "secret"}
RECEIPT = Signer(KEY, "wallet", "line", "era").sign(requests.Hello(id=1, token="secret"), REPLY, 7)


def test_a_receipt_is_a_plain_jws_that_carries_its_key_and_no_token():
    header, payload, signature = RECEIPT.split(".")
    jwk = json.loads(decoded(header))["jwk"]
    assert jwk == {"kty": "OKP", "crv": "Ed25519", "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}
    Ed25519PublicKey.from_public_bytes(decoded(jwk["x"])).verify(
        decoded(signature), f"{header}.{payload}".encode()
    )
    assert b"secret" not in decoded(payload)
    assert json.loads(decoded(payload))["reply"] == {"id": 1, "ok": True, "balance": 5}
    assert open_receipt(RECEIPT)[0] == KEY.thumbprint == THUMBPRINT
    assert "d" not in KEY.jwk


def test_the_numbers_count_up_and_a_full_frame_fits():
    signer = Signer(KEY, "wallet", "line", "era")
    receipts = [open_receipt(signer.sign(None, {"rounds": "x" * (1 << 20)}, 0))[1] for _ in range(2)]
    assert [(each.number, each.request) for each in receipts] == [(1, None), (2, None)]


@given(st.integers(0, len(RECEIPT) - 1), st.sampled_from("ABQgw019_-.=é"))
def test_no_changed_letter_goes_unseen(place, letter):
    if RECEIPT[place] != letter:
        with pytest.raises(BadReceipt):
            open_receipt(RECEIPT[:place] + letter + RECEIPT[place + 1 :])


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "a.b.c",
        "\ud800",
        KEY.sign(b"[]"),
        f"{encoded({'alg': 'none', 'jwk': KEY.jwk})}.{RECEIPT.split('.')[1]}.",
        f"{encoded({'alg': 'EdDSA', 'jwk': KEY.jwk | {'x': []}})}.e30.",
        f"{encoded(['alg'])}.e30.",
    ],
    ids=range(8),
)
def test_what_is_no_receipt_is_refused(text):
    with pytest.raises(BadReceipt):
        open_receipt(text)


def test_a_receipt_must_say_what_was_sent_and_received():
    _, receipt = open_receipt(RECEIPT)
    check_request(receipt, {"op": "hello", "id": 1, "token": "secret"})
    check_reply(receipt, REPLY | {"receipt": RECEIPT})
    for other in (None, {"op": "hello", "id": 2}, {"op": "hello", "id": 1, "name": "x"}, {"op": "none"}):
        with pytest.raises(BadReceipt, match="another request"):
            check_request(receipt, other)
    with pytest.raises(BadReceipt, match="another reply"):
        check_reply(receipt, REPLY | {"balance": 6})
