"""``driftcup inspect``: what there is to learn in a dataset, and what drifts."""
