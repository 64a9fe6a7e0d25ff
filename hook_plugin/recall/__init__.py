"""Choose what to serve: search, the brief and its section, and prompt and file recall."""
