"""The numbers of the wire protocol on which a server and its clients must agree."""

DEFAULT_PORT = 8765
MAX_BATCH = 64
# The close code for a connection whose wallet a newer one has taken.
REPLACED = 4001
