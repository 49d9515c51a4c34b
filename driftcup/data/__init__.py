"""Making datasets, from a table or a generator, and loading them."""
