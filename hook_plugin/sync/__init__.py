"""What carries memory between machines: the git remote, and the merging of notes."""
