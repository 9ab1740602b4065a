"""The game contract, and all that follows from it in one round: the draw, the moves, the money, the proof."""
