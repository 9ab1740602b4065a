"""Offline simulation of any game. It needs the `audit` extra, so it is imported only when it is used."""
