"""Logs, counters, metrics and the RTP monitor."""
