"""Checking that a bundle has labels only where they must be, and every metric that it names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from driftcup_ingestion import BY_ROW, INFO_SUFFIX, NEVER, by_delay, is_clutter, parse_info
from driftcup_scoring import is_own

PARTS = ("ingestion_program", "scoring_program", "input_data", "reference_data")
PAGES = ("overview", "evaluation", "data", "terms")
Parts = Mapping[str, Mapping[str, bytes]]  # the files of a task's programs and data, by part


def batches_labelled(names: Iterable[str], role: str = "test") -> set[tuple[str, int]]:
    """Return the dataset and number of each batch whose labels are among these files."""
    matches = (re.search(rf"([^/]+)_{role}(\d+)\.solution$", name) for name in names)
    return {(match[1], int(match[2])) for match in matches if match}


def data_faults(task: Mapping[str, Any], parts: Parts) -> Iterator[tuple[str, str]]:
    """Yield the rule and the message of each fault that both platforms would share."""
    public = parts.get("input_data", {})
    reference = parts.get("reference_data", {})
    delays = _entries(public, "label_delay")
    late = [name for name, _ in batches_labelled(public, "train") if delays.get(name) == BY_ROW]
    if batches_labelled(public) or late:
        what = "training labels that come late" if late else "test labels"
        yield (
            "labels",
            f"{task['input_data']} has {what}, which a submission's own command can read",
        )
    if "reference_data" in parts and not batches_labelled(reference):
        yield "labels", f"{task['reference_data']} has no NAME_testK.solution"
    built_in = parts.get("scoring_program", {}).get("driftcup_scoring/metrics.py")
    for name, metric in _entries(reference, "metric").items() if built_in else ():
        own = any(file.endswith(f"{name}_metric.py") for file in reference)
        if not (own if is_own(metric) else metric.encode() in (built_in or b"")):
            yield (
                "metric",
                (
                    f"the scorer does not have {name}'s metric, {metric}; prepare the data with "
                    "--metric FILE.py, and bundle again"
                ),
            )


def is_outdated(parts: Parts) -> bool:
    """Tell whether a task is an earlier release's, whose programs give labels and rows away."""
    is_ours = "driftcup_scoring/metrics.py" in parts.get("scoring_program", {})
    return is_ours and any(re.search(r"_test\d+\.data$", n) for n in parts.get("input_data", {}))


def vault_fault(parts: Parts) -> str:
    """Say what is wrong with the labels in a Codabench ingestion program, if anything is."""
    scored = batches_labelled(parts.get("reference_data", {}))
    delays = _entries(parts.get("input_data", {}), "label_delay")
    held = batches_labelled(parts["ingestion_program"])
    counts = Counter(name for name, _ in scored)
    for name, number in sorted(scored):
        delay = delays.get(name, "0")
        n_test = counts[name]
        due = by_delay(number, int(delay) if delay.isdecimal() else 0, n_test) != NEVER
        if (name, number) in held and not due:
            return f"holds the labels of {name}'s test batch {number}, which are never revealed"
        if (name, number) not in held and due and delay != BY_ROW:
            return (
                f"lacks the labels of {name}'s test batch {number}, and Codabench shows ingestion "
                "no reference data"
            )
    return ""


def _entries(files: Mapping[str, bytes], key: str) -> dict[str, str]:
    """Return each dataset's value for a key of its info file."""
    found = {}
    for file, content in files.items():
        if file.endswith(INFO_SUFFIX) and not is_clutter(PurePosixPath(file)):
            text = "\n".join(content.decode("utf-8-sig", "replace").splitlines())
            if (value := parse_info(text, file).get(key)) is not None:
                found[file.rpartition("/")[2].removesuffix(INFO_SUFFIX)] = value
    return found
