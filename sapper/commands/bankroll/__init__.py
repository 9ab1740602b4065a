"""`sapper bankroll`: a policy under a staking plan, from a bankroll, until something stops it."""
