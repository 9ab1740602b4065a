"""Where this machine's own server is, going by the settings."""

from pathlib import Path

from sapper.config import load_settings

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}


def local_url(config: Path | None) -> str:
    settings = load_settings(config)
    host = _EVERYWHERE.get(settings.host, settings.host)
    return (
        f"{'wss' if settings.tls_cert else 'ws'}://{f'[{host}]' if ':' in host else host}:{settings.port}/ws"
    )
