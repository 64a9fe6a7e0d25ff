"""Find markdown files, and cut them into chunks and blocks."""
