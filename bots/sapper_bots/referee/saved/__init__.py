"""The referee at work on a file: saved rounds, and the receipts that vouch for them."""
