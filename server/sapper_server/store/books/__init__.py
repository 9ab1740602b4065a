"""Wallets, their ledgers, and all that is derived from them."""
