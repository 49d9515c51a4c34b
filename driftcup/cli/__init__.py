"""The ``driftcup`` command."""

from .command import build_parser, main

__all__ = ["build_parser", "main"]
