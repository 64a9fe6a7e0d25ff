"""From transcripts to passages, cells and vectors."""
