import os
import sys

import typer


def load(context: typer.Context) -> None:
    """Load a server with a crowd of Locust users, who check every round.

    All flags go to Locust, and `sapper load -h` lists them: Locust's own, and Sapper's --max-p99, --think,
    --policy, --game and --stake. --tags chooses among the scenarios hot, mix, churn and tables.

    Without --host it starts a private server. Without --headless it serves Locust's page, at
    http://127.0.0.1:8089.
    """
    from importlib.resources import files

    from sapper.extras import require

    require("load", "sapper load", "locust")
    # Whoever reaches Locust's page can aim the load, and by itself it listens on every address.
    os.environ.setdefault("LOCUST_WEB_HOST", "127.0.0.1")
    sys.argv = ["sapper load", "-f", str(files("sapper.commands.load") / "locustfile.py"), *context.args]
    from locust.main import main

    main()  # type: ignore[no-untyped-call]
