"""The command line: one file or folder a command, with its flags, its call and its report."""
