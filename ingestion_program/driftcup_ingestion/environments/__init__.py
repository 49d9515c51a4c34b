"""The Python that a submission runs on, and the packages that it asks for."""
