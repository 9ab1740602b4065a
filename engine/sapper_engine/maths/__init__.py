"""What rules imply over many rounds: policies, exact returns, the best and worst play, and statistics."""
