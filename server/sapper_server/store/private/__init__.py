"""The private Redis, which a server runs for itself when it is given no other."""
