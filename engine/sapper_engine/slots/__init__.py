"""Slot machines with reel strips, lines and wilds."""
