"""Markdown notes: which files are a project's, their chunks as passages, and their cells."""
