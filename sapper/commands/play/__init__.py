"""`sapper play`: the game in a terminal."""
