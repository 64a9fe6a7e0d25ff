"""A repository's branches and commits, as git tells them."""
