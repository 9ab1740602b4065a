"""Several players on one board.

`rules` has the play. One worker, the table's host, runs it: `host` and `hosted`. On each player's own worker,
`lobby` and `member` stand for the table. The two sides speak in `messages`.
"""
