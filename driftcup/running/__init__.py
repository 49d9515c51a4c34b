"""Running a model on datasets, in the sandbox or in this process."""
