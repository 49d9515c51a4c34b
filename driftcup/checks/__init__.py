"""The checks on a submission, a dataset and a bundle."""
