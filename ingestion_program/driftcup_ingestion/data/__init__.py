"""The dataset format: its reader and its writer."""
