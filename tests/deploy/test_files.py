"""What can be said of deploy/ without its tools. `make deploy-check` runs those."""

import re
import subprocess
import tomllib

from prometheus_client.parser import text_string_to_metric_families

from sapper.loading.config import load_settings, read_config
from sapper.loading.games import Games
from sapper_engine.games.catalogue import SHIPPED
from sapper_server.settings import Limits, Settings
from sapper_server.transport.admission import Admission
from tests.deploy.files import DEPLOY, alert_queries, panel_queries, text_of
from tests.server.wire import BANK, START, get, player, reveal


def uncommented(text):
    return re.sub(r"^#(?=\w+ = )", "", text, flags=re.MULTILINE)


def meaning(path):
    games = Games(read_config(path)).enabled()
    return load_settings(path), {name: (g.settings, g.min_stake, g.max_stake) for name, g in games.items()}


def test_the_config_has_every_setting_and_loads(tmp_path):
    (path := tmp_path / "all.toml").write_text(text := uncommented(text_of("sapper.toml")))
    Admission(meaning(path)[0])
    config = tomllib.loads(text)
    assert {*config["server"], "limits"} == set(Settings.__struct_fields__)
    assert set(config["limits"]) == set(Limits.__struct_fields__)
    # The others are what a round's record holds of a paytable.
    named = {name: {*table, "sha256", "text", "measured"} for name, table in config["games"].items()}
    assert [name for name, game in SHIPPED.items() if not set(game.settings) <= named[name]] == []


def test_what_the_config_shows_as_defaults_are_the_defaults(tmp_path):
    without_examples = re.sub(r"# For example.*\n(# .*\n)*(#\w.*\n)+", "", text_of("sapper.toml"))
    (tmp_path / "defaults.toml").write_text(uncommented(without_examples))
    assert meaning(tmp_path / "defaults.toml") == meaning(DEPLOY / "sapper.toml")


async def test_each_query_names_metrics_and_labels_that_we_export(server):
    await (await player(server)).frame([START, reveal(0), BANK, BANK])
    exported = {"up": set()}
    for family in text_string_to_metric_families((await get(server, "/metrics"))[1]):
        for sample in family.samples:
            exported.setdefault(sample.name, set()).update(sample.labels.items())
    variables = re.findall(r"label_values\((\w+), (\w+)\)", text_of("grafana.json"))
    for query in (*alert_queries(), *panel_queries(), *(f"by ({label}) {name}" for name, label in variables)):
        [name] = re.findall(r"\b(sapper_\w+|up)\b", query)
        labels = exported[name] | {("job", "sapper"), ("instance", "")}
        assert set(re.findall(r'(\w+)="(\w+)"', query)) <= labels, query
        assert set(re.findall(r"(?<=by \()\w+|\w+(?==~)", query)) <= set(dict(labels)), query


def test_the_admin_command_gets_the_units_config_and_environment(tmp_path):
    url = "rediss://:pa$s`word=@redis.internal/1?ssl_ca_certs=ca.pem&client_name=a="
    lines = ["# SAPPER_PORT=1", f"SAPPER_REDIS={url}", "", " SAPPER_ORIGINS = 'a b' ", 'SAPPER_HOST="::"']
    (tmp_path / "environment").write_text("\r\n".join(lines))
    unit = text_of("sapper.service")
    [user], [(program, config)] = (
        re.findall("User=(.+)", unit),
        re.findall("Start=(.+) serve --config (.+)", unit),
    )
    [environment] = re.findall("EnvironmentFile=-(.+)", unit)
    changes = {environment: tmp_path / "environment", f"runuser -u {user} -- {program}": "env"}
    said = subprocess.check_output(["sh", "-c", text_of("sapper-admin", changes)], text=True)
    assert {line for line in said.splitlines() if line.startswith("SAPPER_")} >= {
        f"SAPPER_REDIS={url}",
        "SAPPER_ORIGINS=a b",
        "SAPPER_HOST=::",
        f"SAPPER_CONFIG={config}",
    }
    assert "SAPPER_PORT" not in said
