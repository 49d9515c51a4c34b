"""What a run stores and prints."""
