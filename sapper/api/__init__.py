"""The functions and clients that programs import from `sapper`."""
