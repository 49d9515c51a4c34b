"""The ``driftcup`` command."""

from .command import Parser, main

__all__ = ["Parser", "main"]
