"""All SQL: a database per project, and a registry of projects and transcripts."""
