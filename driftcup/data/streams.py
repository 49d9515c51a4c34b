"""Synthetic streams. Each turns a schedule of concepts into rows and labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Each column's name, with its kind and values.
Columns = dict[str, tuple[str, Any]]
Draw = Callable[[np.random.Generator, np.ndarray], tuple[Columns, np.ndarray]]


@dataclass(frozen=True)
class Stream:
    """A way to draw rows, given the number of each row's concept.

    A stream that `rotates` takes fractional numbers, for the positions between two concepts.
    """

    draw: Draw
    metric: str = "acc_metric"
    noise: float = 0.0
    rotates: bool = False
    classes: tuple[str, ...] = ("0", "1")


def stagger(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """STAGGER (Schlimmer and Granger, 1986): three rules in turn, on size, colour and shape."""
    size, colour, shape = (
        rng.choice(values, len(concept))
        for values in (
            ["small", "medium", "large"],
            ["red", "green", "blue"],
            ["circle", "square", "triangle"],
        )
    )
    rules = [
        (size == "small") & (colour == "red"),
        (colour == "green") | (shape == "circle"),
        size != "small",
    ]
    columns = {"size": size, "colour": colour, "shape": shape}
    return {k: ("Categorical", v) for k, v in columns.items()}, np.choose(concept % 3, rules)


def stagger_inverted(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """The paper's form of STAGGER: one rule, which every drift turns into its opposite."""
    columns, y = stagger(rng, np.ones_like(concept))
    return columns, y ^ (concept % 2 == 1)


def sea(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """SEA (Street and Kim, 2001): is the sum of two of three numbers under a moving threshold?"""
    x = rng.uniform(0, 10, (3, len(concept))).round(4)
    threshold = np.array([8, 9, 7, 9.5])[concept % 4]
    return _numerical(x), x[0] + x[1] <= threshold


def hyperplane(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """A plane through the middle of a ten-dimensional cube, turned 60 degrees per concept."""
    axes = np.linalg.qr(rng.normal(size=(10, 2)))[0].T
    x = rng.random((10, len(concept))).round(4)
    along, across = axes @ (x - 0.5)
    angle = concept * np.pi / 3
    return _numerical(x), np.cos(angle) * along + np.sin(angle) * across > 0


def clicks(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """A click log: all four column kinds, missing values, few positives, changing ads and users.

    Each concept has its own tastes in sites, devices, tags and price. An ad's appeal lasts.
    """
    rows = len(concept)
    concepts = concept.max() + 1
    progress = np.arange(rows) / rows
    time = 1_700_000_000 + np.sort(rng.integers(0, 30 * 86_400, rows))
    ad = (progress * 400 + rng.integers(0, 80, rows)).astype(int)
    user = (progress * rows / 4 + rng.exponential(rows / 40, rows)).astype(np.int64)
    site = rng.zipf(1.4, rows) % 40
    device = rng.integers(0, 3, rows)
    price = rng.normal(size=rows)
    position = rng.integers(1, 6, rows)
    tags = rng.integers(0, 25, (rows, 3))
    tag_count = rng.integers(0, 4, rows)
    shown = np.arange(3) < tag_count[:, None]
    logit = (
        -3.7
        + rng.normal(0, 0.6, 480)[ad]
        + rng.normal(0, 0.8, (concepts, 40))[concept, site]
        + rng.normal(0, 0.4, (concepts, 3))[concept, device]
        + (rng.normal(0, 0.7, (concepts, 25))[concept[:, None], tags] * shown).sum(axis=1)
        + np.where(concept % 2, 0.6, -0.6) * price
        - 0.2 * (position - 3)
        + 0.4 * np.sin(2 * np.pi * time / 86_400)
    )
    lists = [",".join(map(str, row[:n])) or None for row, n in zip(tags.tolist(), tag_count)]
    columns: Columns = {
        "time": ("Time", time),
        "price": ("Numerical", np.where(rng.random(rows) < 0.05, np.nan, np.exp(price).round(2))),
        "position": ("Numerical", position),
        "ad": ("Categorical", np.char.zfill(ad.astype(str), 4)),
        "user": ("Categorical", (900_000_000_000_000_000 + 7919 * user).astype(str)),
        "site": ("Categorical", np.char.add("site", site.astype(str))),
        "device": ("Categorical", np.array(["phone", "tablet", "desktop"])[device]),
        "tags": ("Multi-value", lists),
    }
    return columns, rng.random(rows) < 1 / (1 + np.exp(-logit))


def friedman(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """Friedman's function (1991) of five of ten numbers, with noise. Each concept uses others."""
    x = rng.random((10, len(concept))).round(4)
    a, b, c, d, e = np.take_along_axis(x, (np.arange(5)[:, None] + 3 * concept) % 10, axis=0)
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return _numerical(x), (y + rng.normal(size=len(concept))).round(4)


def challenge(rng: np.random.Generator, concept: np.ndarray) -> tuple[Columns, np.ndarray]:
    """The shape of AutoML3's largest datasets: 82 columns, mostly ids with up to a million values.

    Each concept has its own effects of four numbers and of eight of the ids.
    """
    rows = len(concept)
    concepts = concept.max() + 1
    seen = 1_600_000_000_000 + np.sort(rng.integers(0, 10 * 86_400_000, rows))
    columns: Columns = {
        "seen": ("Time", seen),
        "joined": ("Time", seen - rng.integers(0, 10**9, rows)),
    }
    logit = np.full(rows, -2.5)

    def ids(levels: float, count: int) -> np.ndarray:
        return np.exp(rng.random(count) * np.log(levels + 1)).astype(np.int64)  # few are common

    for number in range(23):
        x = rng.normal(size=rows)
        logit += x * rng.normal(0, 0.4, concepts)[concept] * (number < 4)
        values = np.exp(x + 3).round() if number % 2 else x.round(4)
        columns[f"x{number}"] = ("Numerical", np.where(rng.random(rows) < 0.05, np.nan, values))
    for number, levels in enumerate(np.geomspace(3, 1e6, 51)):
        codes = ids(levels, rows)
        if number < 32 and not number % 4:
            logit += rng.normal(0, 0.3, (concepts, codes.max() + 1))[concept, codes]
        text = pa.array(codes + 1000, mask=rng.random(rows) < 0.03).cast(pa.string())
        columns[f"id{number}"] = ("Categorical", text)
    for number in range(6):
        ends = np.append(0, rng.integers(1, 9, rows).cumsum())
        items = pa.ListArray.from_arrays(ends, pa.array(ids(50_000, ends[-1])).cast(pa.string()))
        columns[f"list{number}"] = ("Multi-value", pc.binary_join(items, ","))
    return columns, rng.random(rows) < 1 / (1 + np.exp(-logit))


def _numerical(x: np.ndarray) -> Columns:
    return {f"x{number}": ("Numerical", values) for number, values in enumerate(x, 1)}


STREAMS = {
    "stagger": Stream(stagger),
    "stagger-inverted": Stream(stagger_inverted),
    "sea": Stream(sea, noise=0.1),
    "hyperplane": Stream(hyperplane, noise=0.05, rotates=True),
    "clicks": Stream(clicks, metric="auc_metric"),
    "challenge": Stream(challenge, metric="auc_metric"),
    "friedman": Stream(friedman, metric="r2_metric", classes=()),
}
