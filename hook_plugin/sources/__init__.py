"""Turn transcripts into scrubbed steps."""
