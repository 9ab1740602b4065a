"""Several players who share one round of a game. Each such round is a board.

`rules` has the play, of `seats` on a `board`. One worker, the table's `host`, runs it: `hosted` applies each
command to its `attendance`, has the `recorder` store the result, and only then has the `crier` tell it. On
each player's own worker, `lobby`, `room`, `mirror`, `member` and `entry` stand for the table. The two sides
speak in `messages`.
"""
