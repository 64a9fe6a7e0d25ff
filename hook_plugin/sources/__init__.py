"""Read and scrub what memory is made from: transcripts, notes, commits and code."""
