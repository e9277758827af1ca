"""What people touch: the command line, the terminal console and the windows."""
