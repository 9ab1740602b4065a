"""Several players on one board: `table` has the rules, `owner` runs them, the rest seats players."""
