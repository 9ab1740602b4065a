"""`sapper wallet`: looking after players."""
