"""What `sapper verify` reads and prints. The checking itself is the engine's `replay`."""
