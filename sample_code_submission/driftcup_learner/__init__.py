"""Learning from a table that drifts: a search, a detector, and a strategy for its alarms."""
