"""Many bots at once: their wallets, their tables, their faults and their results."""
