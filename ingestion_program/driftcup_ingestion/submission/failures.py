"""Putting a model's failure into the harness's own words."""

from __future__ import annotations

import builtins
import re
from collections.abc import Collection, Mapping
from typing import Any

from .._util.printing import printable
from ..errors import SubmissionError

HARNESS_ERROR = "harness_error"
OUR_FAULT = "driftcup itself failed, not the model; please report this to its maintainers"
# What the child may give as a reason, with the status and the cause that we record for it.
REASONS = {
    "no_model": ("invalid_submission", "model.py defines no class Model; add one, or a function"),
    "no_method": ("invalid_submission", "Model lacks a required method"),
    "not_numbers": ("bad_prediction", "predict must return an array of numbers"),
    "import": (
        "import_error",
        "a module is missing; put its file beside model.py, or list its package in a "
        "requirements.txt there",
    ),
    "broken_import": ("import_error", "an import failed"),
    "relative_import": (
        "import_error",
        "a relative import failed, since model.py is in no package; leave out the dot, as in "
        "`from helper import x`",
    ),
    "python2": (
        "exception",
        "this is Python 2 code, and only Python 3.6 or later runs here; convert it, as with 2to3",
    ),
    "openmp": (
        "import_error",
        "a package such as LightGBM needs an OpenMP library; run `brew install libomp` on macOS, "
        "or `apt install libgomp1` on Linux",
    ),
    "exit": ("exited", "the model called sys.exit; return from its methods instead"),
    "breakpoint": ("exception", "the model met a breakpoint; remove it, or run with --debug"),
    "refusal": ("exited", "the model stopped itself with sys.exit"),
    "memory": ("out_of_memory", "out of memory: the system refused an allocation"),
    "eof": ("exception", "the model read past the end of its input (it has no standard input)"),
    "permission": (
        "exception",
        "the model was denied a file (it may use its own folder and $TMPDIR; see --allow-read)",
    ),
    "file_size": ("out_of_disk", "out of disk: one file grew past the limit; write less"),
    "disk_full": ("out_of_disk", "out of disk: the disk or /dev/shm has no room left; write less"),
    "files": ("too_many_files", "too many open files; close them after use"),
    "exception": ("exception", "the model raised an exception"),
    # A model can claim this too, which is why its batches score no better for it.
    "harness": (HARNESS_ERROR, OUR_FAULT),
}
# On a platform a participant can pass no option and install nothing.
_HOSTED_CAUSES = {
    "import": "a module is missing from the zip and the image; add its file, or list its package "
    "in requirements.txt and pack with `driftcup pack --with-packages`",
    "openmp": "a package needs an OpenMP library that the competition's image lacks; do without "
    "that package, or ask the organisers",
    "breakpoint": "the model met a breakpoint; remove it",
    "permission": "the model was denied a file (it may use its own folder and $TMPDIR)",
}


def reasons_for(hosted: bool, no_network: bool, landlock_abi: int) -> dict[str, tuple[str, str]]:
    """Return the reasons that can be true of a run, with remedies that its reader can use."""
    causes = _HOSTED_CAUSES if hosted else {}
    reasons = {key: (status, causes.get(key, cause)) for key, (status, cause) in REASONS.items()}
    if no_network:
        allow = "" if hosted else ", or if you trust it, run with --network"
        off = "which is turned off here"
        reasons["network"] = (
            "exception",
            f"the model tried to use the network, {off}; put what it needs into its folder{allow}",
        )
        reasons["network_loop"] = (
            "exception",
            f"the model keeps trying to use the network, {off}, as auto-sklearn's log server does; "
            f"start from the current sample submission, which does without{allow}",
        )
    if landlock_abi == 1:
        reasons["rename"] = (
            "exception",
            "the model moved or linked a file to another folder, which the sandbox cannot allow "
            "before Linux 5.19; use shutil.move, or make the file in the folder where it belongs",
        )
    return reasons


def explain_failure(
    failure: Mapping[str, Any], reasons: Mapping[str, tuple[str, str]] = REASONS
) -> SubmissionError:
    """Turn the child's description of a failure, which is not to be trusted, into an error."""
    return SubmissionError(
        *reasons.get(str(failure.get("reason")), reasons["exception"]),
        detail=printable(failure.get("detail", ""), 1000),
        traceback=printable(failure.get("traceback", ""), 8000),
    )


def public_details(traceback: str, detail: str, files: Collection[str]) -> str:
    """Return what may be shown of a failure once the model has seen hidden data.

    That is two places in the submission's `files`, given by name, and a built-in exception's type.
    """
    frames = re.findall(r'(?m)^  File "(?:[^"/][^"]*/)?([^"/]+)", (line \d{1,4})', traceback)
    lines = [f"{name}, {line}" for name, line in frames if name in files][-2:]
    raised = detail.partition(":")[0]
    if raised.endswith(("Error", "Exception")) and hasattr(builtins, raised):
        lines.append(raised)
    return "\n".join(lines)
