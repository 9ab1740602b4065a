"""The clients, the referee and the runner. Internal: the public package is `sapper`."""
