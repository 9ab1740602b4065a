"""How the workers of one store know of each other."""
