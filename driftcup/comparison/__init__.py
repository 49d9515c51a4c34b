"""Running many submissions, and ranking them."""
