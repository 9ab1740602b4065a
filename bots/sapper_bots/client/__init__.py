"""Talking to a server: a core without I/O, the shells on it, and the loops that play refereed rounds."""
