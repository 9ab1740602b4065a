"""Offline simulation. These modules need the `audit` extra, so nothing else in the engine imports them."""
