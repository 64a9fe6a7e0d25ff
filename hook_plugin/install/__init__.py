"""Wiring hookmem into Claude Code and git, checking that wiring, and taking it out again."""
