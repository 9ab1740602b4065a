"""What a user brings: settings, games, policies and plans."""
