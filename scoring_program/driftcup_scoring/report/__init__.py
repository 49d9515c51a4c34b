"""The pages and logs that show scores."""
