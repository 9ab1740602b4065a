"""Wallets in play: who holds each, its money, its solo rounds, and what follows from their results."""
