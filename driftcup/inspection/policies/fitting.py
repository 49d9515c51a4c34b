"""Making a study's fits in order, in this process or on Dask's workers."""

from __future__ import annotations

import pickle
import uuid
from collections import deque
from collections.abc import Generator, Sequence
from itertools import islice

from driftcup_ingestion import Echo, UsageError, usable_cores

from .replay import Fit, Replay, TrainingSet

AHEAD = 4  # fits for each worker that are sent before their turn; they wait in its memory


def fits_in_order(
    replay: Replay,
    sets: Sequence[TrainingSet],
    workers: int | None,
    scheduler: str | None,
    echo: Echo,
) -> Generator[Fit, None, None]:
    """Yield the fit on each of the `sets`."""
    rest = iter(sets)
    for rows in rest:
        yield (fit := replay.fit(rows))
        if fit.model and (workers or scheduler):  # the first model has settled the rows' form
            yield from _on_dask(replay, list(rest), workers, scheduler, echo)


def _on_dask(
    replay: Replay, sets: list[TrainingSet], workers: int | None, scheduler: str | None, echo: Echo
) -> Generator[Fit, None, None]:
    import cloudpickle  # these are slow to import
    from distributed import KilledWorker

    from ...comparison.cluster import connected

    if not sets:
        return
    with connected(workers, scheduler, len(usable_cores()), len(sets), echo) as client:
        name = uuid.uuid4().hex[:8]
        # As a task, and not scattered, the data outlives a worker that is lost.
        shared = client.submit(pickle.loads, cloudpickle.dumps(replay), key=f"stream-{name}")
        futures = (
            client.submit(Replay.fit, shared, list(rows), key=f"fit-{name}{k}", priority=-k)
            for k, rows in enumerate(sets)
        )
        waiting = deque(islice(futures, 1))
        while waiting:
            room = AHEAD * max(1, sum(client.nthreads().values()))
            waiting.extend(islice(futures, max(1, room - len(waiting))))
            try:
                yield waiting.popleft().result()
            except KilledWorker:
                raise UsageError(
                    "workers died again and again under one fit, perhaps for lack of memory; "
                    "use fewer workers, or shorter --windows"
                ) from None
