"""What becomes of a bankroll under a staking plan: over all reachable states, or by simulation."""
