"""Finding, trying and packing submissions."""
