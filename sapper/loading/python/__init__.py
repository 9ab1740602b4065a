"""Running a user's Python: each file apart from all others, and each call with a deadline."""
