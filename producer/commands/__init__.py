"""What each command does. They are imported only when run, so that --help is instant."""
