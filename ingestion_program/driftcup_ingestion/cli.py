"""The command line of ``ingestion.py``."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ._util.printing import progress_printer
from ._util.stopping import guarded
from .data.dataset import find_datasets
from .data.vault import find_vault
from .flags import add_options, settings_from
from .ingest import run_in_sandbox
from .isolation.landlock import landlock_abi
from .recording.disclosure import Disclosure
from .recording.record import RunRecord

PROGRAM = Path(__file__).resolve().parents[1]
KIT = PROGRAM.parent
DEFAULT_OUT = Path("driftcup_output")


def main(argv: Sequence[str] | None = None) -> int:
    """Run ingestion. A submission's failure is recorded and exits 0, as CodaLab needs."""
    parser = argparse.ArgumentParser(
        prog="ingestion.py",
        usage="%(prog)s [INPUT OUTPUT HIDDEN INGESTION_DIR SUBMISSION_DIR] [options]",
        description="Feed a submission its batches. With no paths, run the sample submission on "
        f"the sample data and write to {DEFAULT_OUT / 'predictions'}.",
    )
    parser.add_argument("paths", nargs="*", type=Path, help="all five folders, or none")
    add_options(parser)
    arguments = parser.parse_intermixed_args(argv)
    if len(arguments.paths) not in (0, 5):
        parser.error(f"expected five paths or none, found {len(arguments.paths)}")
    return guarded(lambda: _run(arguments))


def _run(arguments: argparse.Namespace) -> int:
    sample = KIT / "sample_data"
    data, out, hidden, _, submission = arguments.paths or (
        (sample, DEFAULT_OUT / "predictions", sample, PROGRAM, KIT / "sample_code_submission")
    )
    vault = find_vault(PROGRAM / "vault", hidden)
    labels = vault.folder if vault else hidden
    datasets = find_datasets(data, labels)
    if vault and not landlock_abi():
        vault.destroy(KIT)
    if vault:
        print("Running the submission. Each dataset's status follows at the end.", flush=True)
    echo = progress_printer(quiet=False)
    record = run_in_sandbox(
        submission, datasets, out, settings_from(arguments), echo, hidden=[labels], vault=vault
    )
    if vault:
        _print_outcome(record, Disclosure(submission, vault.role))
    return 0


def _print_outcome(record: RunRecord, disclosure: Disclosure) -> None:
    """Say how each dataset ended. A failure goes to both logs, whichever one is opened first."""
    for entry, disclosed in zip(record.datasets, disclosure.tell(record)):
        for log in (sys.stdout, sys.stderr) if disclosed.public_failure else (sys.stdout,):
            print(*disclosed.lines(entry.name), sep="\n", file=log)
