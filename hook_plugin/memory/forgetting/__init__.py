"""Forgetting: find all that holds some text, show it, then erase it for good."""
