"""`hookmem doctor --repair`: rebuild damaged databases, and keep the damaged files."""
