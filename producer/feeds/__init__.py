"""Adding and polling feeds."""
