"""Plumbing that knows nothing of competitions."""
