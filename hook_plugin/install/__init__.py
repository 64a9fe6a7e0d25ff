"""Wiring hookmem into Claude Code, checking that wiring, and taking it out again."""
