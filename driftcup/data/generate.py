"""``driftcup generate``: seeded streams, stored with their true drift points."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from driftcup.data.writer import DEFAULT_TIME_BUDGET, Description, write_dataset
from driftcup_ingestion import MAX_BATCHES, UsageError, progress_printer
from driftcup_scoring import METRICS

from .._util.arguments import as_path
from .._util.staging import staged
from ..kit import PathLike
from .dataset import TableDataset
from .metric_choice import as_lists, choose_metric
from .naming import dataset_folder
from .streams import STREAMS, Stream
from .tables.column import Column
from .tables.raw_table import LONG_ROWS

DRIFTS = ("abrupt", "gradual", "recurring", "none")
MAX_ROWS = 20_000_000
FORMAT_VERSION = 1


def generate(
    kind: str,
    out: PathLike,
    *,
    rows: int = 20_000,
    batches: int = 10,
    seed: int = 0,
    drift: str | None = None,
    drift_at: Sequence[int] | None = None,
    noise: float | None = None,
    metric: PathLike | None = None,
    score_columns: Sequence[str] = (),
    label_delay: int = 0,
    name: str | None = None,
    time_budget: float = DEFAULT_TIME_BUDGET,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Write a synthetic dataset to ``out/name`` and return that folder.

    Parameters
    ----------
    kind
        ``stagger``, ``stagger-inverted``, ``sea``, ``hyperplane``, ``clicks`` or the wide
        ``challenge``; or ``friedman``, which is for regression.
    rows, batches
        The rows are cut into equal batches, of which the first trains.
    drift
        ``abrupt`` switches to the next concept at each drift point; ``gradual`` passes to it
        slowly; ``recurring`` switches back and forth between two; ``none`` keeps the first.
        Default: gradual for the hyperplane, otherwise abrupt.
    drift_at
        The rows, counted from 0, at which the concept changes. Default: at each quarter.
    noise
        The share of labels to flip, or in regression to swap. Default: 0.1 for SEA, 0.05 for the
        hyperplane, otherwise 0.
    metric, score_columns, label_delay
        As for `prepare`. Each stream has a default metric.
    force
        Replace a dataset of this name.
    quiet
        Print no progress, even for many rows.

    Examples
    --------
    >>> folder = driftcup.generate("sea", "data", rows=900, batches=3, drift_at=[450])
    >>> [len(y) for _, y in driftcup.load(folder)]
    [300, 300, 300]
    """
    if kind not in STREAMS:
        raise UsageError(f"unknown stream {kind!r}; use one of {', '.join(STREAMS)}")
    stream = STREAMS[kind]
    name = name or kind
    drift = drift or ("gradual" if stream.rotates else "abrupt")
    noise = stream.noise if noise is None else noise
    points = sorted(set(drift_at or [rows * quarter // 4 for quarter in (1, 2, 3)]))
    if drift not in DRIFTS:
        raise UsageError(f"unknown drift {drift!r}; use one of {', '.join(DRIFTS)}")
    if not 2 <= batches <= rows <= MAX_ROWS or rows < 4:
        raise UsageError(f"--batches must be 2 or more, and --rows from that (4) to {MAX_ROWS:,}")
    if batches > MAX_BATCHES:
        raise UsageError(f"--batches {batches} is over the limit of {MAX_BATCHES:,}; cut fewer")
    if not 0 < points[0] <= points[-1] < rows:
        raise UsageError(f"--drift-at must be rows from 1 to {rows - 1}")
    if not 0 <= noise <= 0.5 or seed < 0:
        raise UsageError("--noise must be from 0 to 0.5, and --seed 0 or more")
    chosen = choose_metric(metric or stream.metric, score_columns)
    if chosen.metric.task != (own := METRICS[stream.metric].task):
        raise UsageError(
            f"{chosen.name} is for {chosen.metric.task}, but {kind} is for {own}; change one"
        )
    folder = dataset_folder(as_path(out, "out"), name, force)

    rng = np.random.default_rng(seed)
    echo = progress_printer(quiet)
    if rows > LONG_ROWS:
        echo(f"drawing {rows:,} rows")
    points = [] if drift == "none" else points
    width = _width(points, rows, stream) if drift == "gradual" else 0
    columns, y = stream.draw(rng, _schedule(rng, rows, points, width, drift, stream))
    labels = chosen.task.add_noise(y, rng.random(rows) < noise, rng)
    arrays = {key: pa.array(values, from_pandas=True) for key, (_, values) in columns.items()}
    if unknown := set(score_columns) - set(arrays):
        raise UsageError(f"--score-column {min(unknown)!r}: {kind} has {', '.join(arrays)}")
    cuts = np.array_split(np.arange(rows), batches)
    scored = {key: arrays[key] for key in score_columns}
    description = Description(
        name=name,
        columns=list(columns),
        kinds=[column_kind for column_kind, _ in columns.values()],
        classes=stream.classes,
        metric=chosen.name,
        time_budget=time_budget,
        label_delay=label_delay,
        metric_code=chosen.code,
        score_columns=[as_lists(scored, cut) for cut in cuts[1:] if scored],
    )
    features = [Column(key, columns[key][0], values) for key, values in arrays.items()]
    built = TableDataset(
        description, chosen.metric, features, labels, cuts, [], pd.RangeIndex(rows)
    )
    for caution in built.cautions():
        warnings.warn(caution, stacklevel=2)
    truth = {"format_version": FORMAT_VERSION, "kind": kind, "seed": seed, "drift": drift}
    with staged(folder) as partial:
        dataset_folder(folder.parent, name, force)  # another command may have been quicker
        write_dataset(partial, description, built.batches(echo))
        text = json.dumps({**truth, "width": width, "points": [_place(p, cuts) for p in points]})
        (partial / f"{name}_drift.json").write_bytes(text.encode() + b"\n")
    return folder


def _width(points: list[int], rows: int, stream: Stream) -> int:
    """Return how many rows a gradual change takes. A rotation never rests between two points."""
    gap = int(np.diff([0, *points, rows]).min())
    return gap if stream.rotates else max(1, gap // 2)


def _schedule(
    rng: np.random.Generator, rows: int, points: list[int], width: int, drift: str, stream: Stream
) -> np.ndarray:
    """Return each row's concept. During a gradual change the new one grows ever more likely."""
    row = np.arange(rows)
    if not width:
        concept = np.searchsorted(points, row, side="right")
        return concept % 2 if drift == "recurring" else concept
    position = sum((np.clip((row - point) / width + 0.5, 0, 1) for point in points), np.zeros(rows))
    return position if stream.rotates else (position + rng.random(rows)).astype(int)


def _place(point: int, cuts: list[np.ndarray]) -> dict[str, int]:
    batch = next(index for index, cut in enumerate(cuts) if point <= cut[-1])
    return {"row": int(point), "batch": batch, "row_in_batch": int(point - cuts[batch][0])}
