"""Follow a repository: its commits, its branches, and whether its code still bears cells out."""
