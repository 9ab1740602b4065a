"""What a connection has asked for: its frames, and what each request does."""
