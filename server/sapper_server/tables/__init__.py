"""Several players on one board.

`table` has the rules. `owner` and `running` play them on the worker that owns a table; `rooms` and `member`
stand for it on each player's own worker.
"""
