"""The two games in which cells are revealed on a board with mines."""
