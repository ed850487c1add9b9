"""What accepts work and shows results: the command line and its sources."""
