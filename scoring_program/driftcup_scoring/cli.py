"""The command line of ``score.py``."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from .readers import ScoringError, find_references
from .report import hosted
from .score_files import refuse_others, summary, write_scores
from .scores import score_run

KIT = Path(__file__).resolve().parents[2]
DEFAULT_OUT = Path("driftcup_output")


def main(argv: Sequence[str] | None = None) -> int:
    """Score predictions. Failed batches are a result and exit 0; unusable input exits 2.

    In a bundle, a submission that answered nothing exits 1, which the platform marks as failed.
    """
    parser = argparse.ArgumentParser(
        prog="score.py",
        usage="%(prog)s [INPUT OUTPUT | SOLUTIONS PREDICTIONS OUTPUT] [--trusted]",
        description="Score predictions. INPUT holds ref/ and res/. SOLUTIONS is a folder or a "
        f"pattern such as 'data/*/'. With no paths, score {DEFAULT_OUT / 'predictions'} against "
        "the sample data.",
    )
    parser.add_argument("paths", nargs="*", type=Path, help="two paths, three, or none")
    parser.add_argument(
        "--trusted",
        action="store_true",
        help="run a dataset's own metric even where it cannot be confined",
    )
    arguments = parser.parse_intermixed_args(argv)
    paths = arguments.paths
    if not paths:
        paths = [KIT / "sample_data", DEFAULT_OUT / "predictions", DEFAULT_OUT / "scores"]
    elif len(paths) == 2:
        paths = [paths[0] / "ref", paths[0] / "res", paths[1]]
    elif len(paths) != 3:
        parser.error(f"expected two paths, three or none, found {len(paths)}; quote a pattern")
    solutions, predictions, out = paths
    try:
        references = [replace(r, trusted=arguments.trusted) for r in find_references(solutions)]
        scores = score_run(references, predictions)
        if scores.run.is_void():  # with no score file, even a worker that ignores the code fails it
            for log in (sys.stdout, sys.stderr):
                print(hosted.summary(scores), file=log)
            return 1
        with _alone_in(out):
            refuse_others(out)
            write_scores(scores, out)
    except (ScoringError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    print(hosted.summary(scores) if scores.run.hosted else summary(scores))
    return 0


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Keep a second scorer from mixing its files with ours, where folders can be locked."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ScoringError(f"another program is writing to {folder}; wait for it") from None
        yield
