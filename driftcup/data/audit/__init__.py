"""The look-ahead audit: what a model would gain from the other rows of its batch."""
