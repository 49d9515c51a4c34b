"""A submission's files, and the ways in which it can fail."""
