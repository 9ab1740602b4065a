"""`sapper audit`: simulate a game offline, judge the result, and say how to get it again.

An audit is a function from a `Request` to a `Document`. Those of all games have the same outline:

    plan = request.plan(rounds=10_000_000)          # the user's seed and sizes, or these defaults
    started = now()
    done = run_streams(plan, {name: advance, ...})  # in parallel, with a progress bar, until done or Ctrl-C
    record = reproduction(request, plan, settings, done, started)
    data = {"rows": ..., "verdict": ..., "reproduce": record}
    return Document(title, data, [..., *closing_sections(record)], subtitle(record))

`--check` rebuilds the request from `reproduce`, runs the same function and compares all the other data.
So whatever depends on the clock or the machine belongs under `reproduce`.
"""

from sapper.audit.request import Request
from sapper.extras import require
from sapper.report import Document
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.catalogue import SHIPPED, find


def run_audit(request: Request) -> Document:
    require("audit", "audit", "cryptography", "numba")
    if issubclass(find(SHIPPED, request.game), Cascade):
        from sapper.audit.cascade import audit
    else:
        from sapper.audit.exact_games import audit

    return audit(request)
