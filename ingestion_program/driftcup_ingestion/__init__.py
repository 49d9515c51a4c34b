"""The ingestion program: feeds batches to a submission and holds the clock and the labels."""

import sys

from .moved import MovedModules

__version__ = "0.1.0"
sys.meta_path.append(MovedModules())
