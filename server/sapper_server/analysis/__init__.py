"""What is worked out about games while they are served, and which of them are on offer.

Work that may be long goes to the `pool`, so that the loop is left to move money.
"""
