"""The one background process per home: it answers hooks and learns from the queue."""
