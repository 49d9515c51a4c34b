"""The ingestion program: feeds batches to a submission and holds the clock and the labels."""

__version__ = "0.1.0"
