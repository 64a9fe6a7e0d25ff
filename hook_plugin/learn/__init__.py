"""From transcripts, notes and commits to passages, cells, topics and vectors."""
