"""Sockets, sessions, tables and the Redis store. Internal: the public package is `sapper`."""
