"""Talking to Redis: connections, routing, faults, and what a Redis promises."""
