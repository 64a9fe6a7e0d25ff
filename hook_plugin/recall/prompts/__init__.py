"""Prompt recall: the few memories that bear on a prompt, or nothing."""
