"""What a sample of rounds shows: estimates, verdicts and the floor."""
