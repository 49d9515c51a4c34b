"""Reading the dataset format."""
