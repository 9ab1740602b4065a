import pytest

from sapper.loading.config import load_settings, read_config, stray_variables
from sapper.loading.games import Games
from sapper_engine.errors import SapperError
from tests.engine.play import check_round
from tests.server.commands import complaint
from tests.server.wire import COIN, player


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "sapper.toml").write_bytes(text.encode(encoding))
        return tmp_path / "sapper.toml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_flags_come_before_variables_and_those_before_the_file(toml, monkeypatch, encoding):
    path = toml(
        "[server]\r\nport = 1\r\nworkers = 2\r\nturn_seconds = 2.5\r\n[limits]\r\nwallets = 3\r\ntables = 4",
        encoding,
    )
    for name, value in {
        "PORT": "10",
        "WORKERS": "20",
        "LIMITS_WALLETS": "30",
        "ORIGINS": "a, b",
        "GAMES_CLASSIC_RAKE": "0.02",
    }.items():
        monkeypatch.setenv(f"SAPPER_{name}", value)
    settings = load_settings(path, port=100, host=None)
    assert (settings.port, settings.workers, settings.turn_seconds, settings.origins) == (
        100,
        20,
        2.5,
        ("a", "b"),
    )
    assert (settings.host, settings.limits.wallets, settings.limits.tables) == ("127.0.0.1", 30, 4)
    assert Games(read_config(path)).enabled()["classic"].settings["rake"] == "0.02"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("port = 1", "'port'"),
        ("[server]\nprot = 1", "'prot'"),
        ("[server]\nport = 70000", "bad port in [server]"),
        ("[server]\nlease_seconds = nan", "lease_seconds"),
        ("[limits]\nwallet = 1", "'wallet'"),
        ("[games.poker]", "'poker'"),
        ("games.classic = 1", "games.classic"),
        ("[games.classic]\nraek = 0.01", "raek"),
        ("[games.classic]\nrake_per = 'step'", '"reveal" or "round"'),
        ("[games.classic]\nrake = -0.01", "more than 100%"),
        ("[games.classic]\ncap = 100000000", "2^53"),
        ("[games.classic]\nmax_stake = 'lots'", "max_stake"),
        ("[games.pattern]\nrtp = 1.01", "more than 100%"),
        ("[games.pattern]\nenabled = 'no'", "enabled"),
        ("[games\n", "line 1"),
    ],
)
def test_a_bad_setting_is_named(toml, text, says):
    with pytest.raises(SapperError) as caught:
        Games(read_config(toml(text))).enabled()
    assert says in str(caught.value)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("SAPPER_LIMITS_TABLES", "many")
    with pytest.raises(SapperError, match="SAPPER_LIMITS_TABLES is 'many'"):
        read_config(None)


def test_a_bad_flag_is_not_blamed_on_a_good_variable(monkeypatch):
    monkeypatch.setenv("SAPPER_PORT", "9000")
    with pytest.raises(SapperError, match=r"bad port in \[server\]: "):
        load_settings(None, port=99_999)


def test_a_relative_path_in_the_file_starts_from_its_folder(toml, tmp_path):
    path = toml('[server]\ndata_dir = "data"\ntls_cert = "/etc/cert.pem"')
    settings = load_settings(path)
    assert (settings.data_dir, settings.tls_cert) == (str(tmp_path / "data"), "/etc/cert.pem")
    assert load_settings(path, data_dir="here").data_dir == "here"


def test_a_misspelt_variable_is_noticed(monkeypatch):
    for name in ("PROT", "PORT", "LIMITS_TABLES"):
        monkeypatch.setenv(f"SAPPER_{name}", "1")
    assert stray_variables() == ["SAPPER_PROT"]


def test_a_server_refuses_to_start_on_one(toml):
    assert "more than 100%" in complaint("serve", "--port", 0, "--config", toml("[games.ladder]\nrtp = 1.5"))


async def test_settings_are_published_and_a_round_verifies_after_they_change(make_server, toml):
    path = toml(
        '[games.ladder]\nenabled = false\n[games.classic]\nrake = 0.01\nrake_per = "round"\nmax_stake = 2.5'
    )
    me = await player(await make_server(games=Games(read_config(path)).enabled()))
    games = {game["name"]: game for game in (await me.ask("games"))["games"]}
    assert games["classic"]["settings"] == {"rake": "0.01", "rake_per": "round", "cap": 100_000}
    assert await me.refused("start", game="ladder", stake=COIN) == "unknown_game"
    assert await me.refused("start", game="classic", stake=3 * COIN) == "bad_stake"
    await me.start("classic", mines=1)
    await me.frame([{"op": "reveal", "cell": 0}, {"op": "reveal", "cell": 1}, {"op": "bank"}])

    [old] = (await (await player(await make_server(), me.token)).ask("history"))["rounds"]
    assert check_round(old).payout == old["payout"] == 99 * 25 * COIN // (100 * 23)
