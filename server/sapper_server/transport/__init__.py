"""Sockets, frames, HTTP and admission: all that comes before a request is read."""
