"""The rules and their maths, with no I/O, clock or OS randomness. Internal: use `sapper`."""
