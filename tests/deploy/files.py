import json
import re
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy"


def text_of(name, changes=()):
    """A file of deploy/, with each of the `changes` made."""
    text = (DEPLOY / name).read_text(encoding="utf-8")
    for old, new in dict(changes).items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def alert_queries():
    return re.findall(r"expr: (.+)", text_of("sapper-alerts.yml"))


def panel_queries():
    panels = json.loads(text_of("grafana.json"))["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]
