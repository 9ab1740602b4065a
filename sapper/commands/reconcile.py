from typing import Annotated

import typer

from sapper.commands import flags


def reconcile(
    data_dir: flags.DataDir = None,
    redis: flags.Redis = None,
    rebuild_leaderboard: Annotated[
        bool,
        typer.Option("--rebuild-leaderboard", help="Also rank all named wallets afresh from their ledgers."),
    ] = False,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Check every wallet against its ledger. Play may go on meanwhile."""
    import json
    from dataclasses import asdict
    from functools import partial

    from sapper_engine.rules.money import format_coins
    from sapper_server.store.books.reconcile import reconcile
    from sapper_server.store.visit import visit

    settings = flags.store_settings(config, data_dir, redis)
    result = visit(settings, "reconcile", partial(reconcile, rebuild_leaderboard=rebuild_leaderboard))
    if as_json:
        print(json.dumps({**asdict(result), "verdict": "fail" if result.differences else "pass"}))
    else:
        for wallet, difference in result.differences.items():
            print(f"wallet {wallet} differs: {difference}")
        opening, refills, payouts, stakes, balance = map(
            format_coins, (result.opening, result.refills, result.payouts, result.stakes, result.balance)
        )
        waiting = f" ({result.waiting_rounds:,} waiting)" * bool(result.waiting_rounds)
        print(
            f"{result.wallets:,} wallets, {result.rounds:,} rounds played, "
            f"{result.open_rounds:,} open{waiting}"
        )
        print(
            f"opening {opening} + refills {refills} + payouts {payouts} − stakes {stakes} = {balance} coins"
        )
        if result.unopened:
            print(
                f"NOT CHECKED: {result.unopened:,} listed ids have no wallet. An opening or a deletion "
                "that is cut short leaves one"
            )
        differ = len(result.differences)
        passed = f"PASS: every {'other ' if result.unopened else ''}wallet agrees"
        print(f"FAIL: {differ:,} differ, and are left out of the sum" if differ else passed)
    raise typer.Exit(1 if result.differences else 0)
