"""Plumbing that the verbs share."""
