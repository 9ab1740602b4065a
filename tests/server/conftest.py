import shutil

import pytest

from sapper_server.store.books.reconcile import reconcile
from tests.chaos.redis_process import RedisProcess
from tests.server.commands import serve  # noqa: F401
from tests.server.oracle import rigged


@pytest.fixture
async def server(make_server):
    """A server whose boards the tests know. Whatever a test does to it, its wallets must reconcile."""
    server = await make_server(seeds=rigged())
    yield server
    assert (await reconcile(server.worker.store)).differences == {}


@pytest.fixture
def own_redis(tmp_path):
    with RedisProcess(tmp_path) as redis:
        yield redis


@pytest.fixture(params=["on the PATH", "fetched"])
def each_redis(request, monkeypatch):
    """The two differ by a major version or so."""
    if request.param == "fetched":
        monkeypatch.setenv("PATH", "")
    elif not (shutil.which("redis-server") or shutil.which("valkey-server")):
        pytest.skip("no Redis is installed")


@pytest.fixture(autouse=True)
def no_bug_is_logged(caplog):
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"] == []
