"""Checking all that a server says of a round. It does no networking."""
