import asyncio
import datetime
import ipaddress
import ssl
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from websockets.exceptions import InvalidStatus

from sapper_engine.errors import SapperError
from sapper_server.monitoring import log
from sapper_server.settings import Settings
from sapper_server.transport.admission import Admission
from tests.chaos.redis_process import RedisProcess, free_port
from tests.server.commands import complaint, reconciled
from tests.server.wire import COIN, dial, get, player


async def test_only_our_own_origin_and_listed_ones_may_connect(make_server, caplog, monkeypatch):
    monkeypatch.setattr(log, "_quiet_until", {})
    monkeypatch.setattr(log, "_QUIET_SECONDS", 1e9)
    server = await make_server(origins=["https://games.example/"])
    for origin in (server.http_url, "https://games.example"):
        await player(server, origin=origin)
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "http://["):
        with pytest.raises(InvalidStatus, match="403"):
            await dial(server, origin=origin)
    [logged] = [record for record in caplog.records if record.message == "origin refused"]
    assert "https://other.example" in logged.fields["detail"]


@pytest.mark.parametrize("origin", ["games.example", "*", "https://*.example", "https://games.example/play"])
def test_an_origin_that_could_match_nothing_is_refused(origin):
    with pytest.raises(SapperError, match="a scheme and a host"):
        Admission(Settings(origins=(origin,)))


def test_a_name_that_points_at_loopback_is_not_our_origin():
    local, public = Admission(Settings()), Admission(Settings(host="0.0.0.0"))
    assert local.origin_fault("http://localhost:8765", "localhost:8765") is None
    assert "not allowed" in local.origin_fault("http://rebound.example:8765", "rebound.example:8765")
    assert public.origin_fault("http://games.example:8765", "games.example:8765") is None


async def test_only_the_clients_files_are_served(server):
    for path in ("/../pages.py", "/%2e%2e/pages.py", "/pages.py", "//"):
        assert (await get(server, path))[0] == 404
    assert (await get(server, "/ws"))[0] == 426


async def test_head_gives_a_pages_headers_and_no_body(server):
    address = urlsplit(server.http_url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    writer.write(b"HEAD /healthz HTTP/1.1\r\nHost: here\r\n\r\n")
    head, _, body = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    assert head.startswith(b"HTTP/1.1 200")
    assert b"Content-Length: %d" % len('{"status":"ok"}') in head
    assert body == b""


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
    for flags, says in [
        (("--tls-cert", cert), "is --tls-key missing?"),
        (("--tls-cert", cert, "--tls-key", tmp_path / "lost.pem"), "lost.pem for TLS (No such file"),
        (("--tls-cert", cert, "--tls-key", other), "other.pem is not the key of the certificate"),
        (("--tls-cert", key, "--tls-key", cert), "key.pem must be a certificate"),
    ]:
        assert says in complaint("serve", "--port", 0, *flags)
