"""The wire protocol, typed once for the server, the clients, the AsyncAPI document and the page."""

VERSION = 1
DEFAULT_PORT = 8765
MAX_BATCH = 64
MAX_CHAIN = 1_024
# The close code for a connection whose wallet a newer one has taken.
REPLACED = 4001
# A client that closes with this code leaves its round waiting. So does any other but 1000.
SUSPENDED = 4000
