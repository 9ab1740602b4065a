"""Each receipt is checked as it comes."""

import itertools

import pytest

import sapper
from sapper import COIN, Client
from sapper_engine.protocol.receipts import Signer, SigningKey, open_receipt
from tests.bots.meddler import KEY
from tests.bots.tools import run

OTHER_KEY = SigningKey(bytes(32))


def resigned(key=KEY, number=None, **changes):
    def sign(message):
        old = open_receipt(message["receipt"])[1]
        parts = {name: getattr(old, name) for name in ("wallet", "connection", "era", "request")} | changes
        signer = Signer(key, parts["wallet"], parts["connection"], parts["era"])
        for _ in range(number or old.number):
            message["receipt"] = signer.sign(parts["request"], message, 0)

    return sign


async def test_receipts_are_kept_only_by_a_client_that_asks(server):
    async with Client(server.url, receipts=True) as client, Client(server.url) as plain:
        ended, _ = await client.play("first:1"), await plain.play("first:1")
    key, receipt = open_receipt(client.receipts[-1])
    assert (key, receipt.reply["round"]["id"], receipt.wallet) == (client.key, ended.id, client.player.id)
    assert (len(client.receipts), len(plain.receipts)) == (2, 0)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda message: message.pop("receipt"), "left out a receipt"),
        (lambda message: message.update(receipt=message["receipt"][:-6] + "AAAAAA"), "receipt"),
        (lambda message: message.update(balance=1), "another reply"),
        (resigned(request={"op": "bank"}), "another request"),
        (resigned(OTHER_KEY), "another key"),
        (resigned(wallet="another"), "another wallet or connection"),
        (resigned(connection="another"), "another wallet or connection"),
        (resigned(number=1), "number 1 came in place of number 2"),
        (resigned(number=3), "number 3 came in place of number 2"),
    ],
)
async def test_a_receipt_that_is_missing_or_bad_is_a_foul(meddler, spoil, reason):
    url = await meddler(signed=lambda message: "round" in message and spoil(message))
    async with Client(url, receipts=True) as client:
        with pytest.raises(sapper.Foul, match=reason) as caught:
            await client.start("dice", COIN)
    assert (caught.value.evidence["server"], caught.value.evidence["key"]) == (url, KEY.thumbprint)
    assert client.token not in str(caught.value.evidence)


async def test_the_bots_ask_for_receipts_too(meddler):
    messages = itertools.count()
    url = await meddler(signed=lambda message: next(messages) == 5 and message.pop("receipt"))
    assert (await run(url, "first:1")).foul.reason == "the server left out a receipt"


async def test_a_changed_key_is_pointed_out_once(meddler, caplog):
    url = await meddler()
    Client.keys[url] = OTHER_KEY.thumbprint
    for _ in range(2):
        async with Client(url, receipts=True):
            assert caplog.text.count(f"has changed from {OTHER_KEY.thumbprint} to {KEY.thumbprint}") == 1
