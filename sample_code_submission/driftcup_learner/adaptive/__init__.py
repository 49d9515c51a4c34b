"""The default strategy, and its parts."""
