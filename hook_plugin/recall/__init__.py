"""Search, the brief, and the memory section."""
