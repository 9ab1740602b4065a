import asyncio
import datetime
import ipaddress
import re
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from websockets.exceptions import InvalidStatus

from sapper_engine.errors import SapperError
from sapper_server.monitoring import log
from sapper_server.settings import Settings
from sapper_server.transport.admission import Admission
from sapper_server.transport.sockets import tls_context
from tests.chaos.redis_process import RedisProcess, free_port
from tests.server.commands import complaint, reconciled
from tests.server.wire import COIN, dial, get, player


async def test_only_our_own_origin_and_listed_ones_may_connect(make_echo, caplog, monkeypatch):
    monkeypatch.setattr(log, "_quiet_until", {})
    monkeypatch.setattr(log, "_QUIET_SECONDS", 1e9)
    server = await make_echo(origins=["https://games.example/"])
    for origin in (server.http_url, "https://games.example"):
        await dial(server, origin=origin)
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "http://["):
        with pytest.raises(InvalidStatus, match="403"):
            await dial(server, origin=origin)
    [logged] = [record for record in caplog.records if record.message == "origin refused"]
    assert "https://other.example" in logged.fields["detail"]


@pytest.mark.parametrize("setting", ["origins", "frame_ancestors"])
@pytest.mark.parametrize(
    "origin", ["a.example", "*", "https://*.example", "https://a.example/play", "https://a;b"]
)
def test_an_origin_that_could_match_nothing_is_refused(setting, origin):
    with pytest.raises(SapperError, match=f"{setting} takes a scheme and a host"):
        Admission(Settings(**{setting: (origin,)}))


def test_a_name_that_points_at_loopback_is_not_our_origin():
    local, public = Admission(Settings()), Admission(Settings(host="0.0.0.0"))
    assert local.origin_fault("http://localhost:8765", "localhost:8765") is None
    assert "not allowed" in local.origin_fault("http://rebound.example:8765", "rebound.example:8765")
    assert public.origin_fault("http://games.example:8765", "games.example:8765") is None


@pytest.mark.parametrize(
    ("entry", "address"),
    [
        ("203.0.113.5", "203.0.113.5"),
        ("203.0.113.5:50001", "203.0.113.5"),
        ("192.0.2.1, 203.0.113.5:50001, 10.0.0.7:443,", "203.0.113.5"),
        ("[::ffff:203.0.113.5]:50001", "203.0.113.5"),
        ("2001:db8::1", "2001:db8::/64"),
        ("[2001:db8::1]", "2001:db8::/64"),
        ("[2001:db8::1]:50001", "2001:db8::/64"),
        ("not one of our proxies' entries, 203.0.113.5", "203.0.113.5"),
        ("203.0.113.5, hidden", "unknown"),
        ("203.0.113.5:http", "unknown"),
    ],
)
def test_a_forwarded_address_is_read_or_logged(entry, address, caplog, monkeypatch):
    monkeypatch.setattr(log, "_quiet_until", {})
    assert (
        Admission(Settings(proxies=("10.0.0.0/8",))).address("10.0.0.1", {"x-forwarded-for": entry})
        == address
    )
    logged = [record.fields["entry"] for record in caplog.records]
    assert logged == [repr(entry.split()[-1])] * (address == "unknown")


@pytest.mark.parametrize(
    ("peer", "headers", "address"),
    [
        ("127.0.0.1", {}, None),
        ("::1", {"x-real-ip": "203.0.113.5"}, "203.0.113.5"),
        ("::1", {"forwarded": 'for=192.0.2.1, proto=https;For="[2001:db8::1]:50001"'}, "2001:db8::/64"),
        ("::1", {"x-forwarded-for": "203.0.113.5", "x-real-ip": "192.0.2.1"}, "203.0.113.5"),
        ("::1", {"x-forwarded-for": "127.0.0.1", "x-real-ip": "203.0.113.5"}, "203.0.113.5"),
        ("203.0.113.5", {"x-forwarded-for": "127.0.0.1", "forwarded": "for=192.0.2.1"}, "203.0.113.5"),
    ],
)
def test_by_default_only_this_machine_may_forward(peer, headers, address):
    assert Admission(Settings()).address(peer, headers) == address


def pem_of(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@pytest.fixture
def certificate(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=test"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (tmp_path / "cert.pem").write_bytes(
        builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem)
    )
    (tmp_path / "key.pem").write_bytes(pem_of(key))
    return tmp_path / "cert.pem", tmp_path / "key.pem"


async def test_tls_to_players_and_to_a_redis_with_a_password(serve, certificate, tmp_path):
    cert, key = certificate
    port = free_port()
    tls = ("--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no")
    with RedisProcess(tmp_path / "redis", *tls, "--requirepass", "hunter2"):
        url = f"rediss://:hunter2@127.0.0.1:{port}?ssl_ca_certs={cert}"
        assert "password" in complaint("serve", "--port", 0, "--redis", url.replace("hunter2", "wrong"))
        server = await serve("--tls-cert", cert, "--tls-key", key, redis=url)
        trust = ssl.create_default_context(cafile=cert)
        me = await player(server, ssl=trust)
        assert server.url.startswith("wss://")
        assert (await me.start())["balance"] == 999 * COIN

        _, metrics = await get(server, "/metrics", trust)
        seed = (await me.frame([{"op": "reveal", "cell": 0}, {"op": "bank"}, {"op": "history"}]))[2][
            "rounds"
        ][0]["proof"]["server_seed"]
        assert not any(secret in metrics + "".join(server.log) for secret in ("hunter2", me.token, seed))
        assert (await reconciled("--redis", url))["rounds"] == 1
        await asyncio.to_thread(server.__exit__)


def test_tls_files_that_will_not_do_are_named(certificate, tmp_path):
    cert, key = certificate
    other = tmp_path / "other.pem"
    other.write_bytes(pem_of(ec.generate_private_key(ec.SECP256R1())))
    for files, says in [
        ((cert, None), "is --tls-key missing?"),
        ((cert, tmp_path / "lost.pem"), "lost.pem for TLS (No such file"),
        ((cert, other), "other.pem is not the key of the certificate"),
        ((key, cert), "key.pem must be a certificate"),
    ]:
        with pytest.raises(SapperError, match=re.escape(says)):
            tls_context(Settings(tls_cert=files[0], tls_key=files[1]))
