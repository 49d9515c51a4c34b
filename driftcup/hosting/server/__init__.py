"""``driftcup serve`` and ``driftcup submit``: a competition on one's own machine."""
