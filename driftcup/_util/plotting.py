"""Figures, for those who have matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> Figure:
    """Return an empty figure of so many inches, which a notebook will show."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError("plot needs matplotlib; run `pip install matplotlib`") from None
    return pyplot.figure(figsize=(width, height), layout="constrained")
