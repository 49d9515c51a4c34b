"""The harness's side inside the submission's process.

It runs on the submission's Python, 3.6 or later, and needs only numpy and pandas.
"""
