"""The released names of modules, functions and classes that have moved since.

An old module's name imports the new module itself, and gives it any old names that it lacks.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MODULES = {
    "driftcup.batching": "driftcup.datasets.batching",
    "driftcup.bundle_rules": "driftcup.checks.bundle_rules",
    "driftcup.bundling": "driftcup.hosting.bundling",
    "driftcup.checking": "driftcup.checks.checking",
    "driftcup.cluster": "driftcup.comparison.cluster",
    "driftcup.columns": "driftcup.datasets.tabular.columns",
    "driftcup.comparing": "driftcup.comparison.comparing",
    "driftcup.competition": "driftcup.hosting.competition",
    "driftcup.dataset_rules": "driftcup.checks.dataset_rules",
    "driftcup.findings": "driftcup.checks.findings",
    "driftcup.generating": "driftcup.datasets.generating",
    "driftcup.jobs": "driftcup.comparison.jobs",
    "driftcup.leaderboard": "driftcup.comparison.leaderboard",
    "driftcup.loading": "driftcup.datasets.loading",
    "driftcup.packing": "driftcup.hosting.packing",
    "driftcup.platforms": "driftcup.hosting.platforms",
    "driftcup.preparing": "driftcup.datasets.preparing",
    "driftcup.ranking": "driftcup.comparison.ranking",
    "driftcup.sources": "driftcup.datasets.tabular.opening",
    "driftcup.spelling": "driftcup.datasets.tabular.numbers",
    "driftcup.starting": "driftcup.hosting.starting",
    "driftcup.streams": "driftcup.datasets.streams",
    "driftcup.table": "driftcup.datasets.tabular.raw_table",
    "driftcup.text_tables": "driftcup.datasets.tabular.delimited",
    "driftcup.trial": "driftcup.checks.trial",
    "driftcup.verbs": "driftcup.cli.verbs",
    "driftcup.writing": "driftcup.datasets.naming",
    "driftcup_ingestion.budget": "driftcup_ingestion.isolation.watchdog",
    "driftcup_ingestion.conda_python": "driftcup_ingestion.environments.conda_python",
    "driftcup_ingestion.confinement": "driftcup_ingestion.isolation.confinement",
    "driftcup_ingestion.cores": "driftcup_ingestion.isolation.cores",
    "driftcup_ingestion.dataset": "driftcup_ingestion.data.dataset",
    "driftcup_ingestion.interpreter": "driftcup_ingestion.environments.interpreter",
    "driftcup_ingestion.keeper": "driftcup_ingestion.isolation.keeper",
    "driftcup_ingestion.labels": "driftcup_ingestion.data.labels",
    "driftcup_ingestion.log": "driftcup_ingestion.isolation.log",
    "driftcup_ingestion.predictions": "driftcup_ingestion.output",
    "driftcup_ingestion.processes": "driftcup_ingestion.isolation.processes",
    "driftcup_ingestion.reader": "driftcup_ingestion.data.reader",
    "driftcup_ingestion.sandbox": "driftcup_ingestion.isolation.sandbox",
    "driftcup_ingestion.tables": "driftcup_ingestion.data.parser",
}
NAMES = {
    "driftcup.batching.read_classes": "driftcup.datasets.tasks.read_classes",
    "driftcup.writing.metric_named": "driftcup.datasets.metric_choice.metric_named",
    "driftcup.jobs.Result": "driftcup.comparison.ranking.Outcome",
    "driftcup.leaderboard.Comparison": "driftcup.comparison.stored.Comparison",
    "driftcup.ranking.Run": "driftcup.comparison.ranking.EntryOutcome",
    "driftcup.running.speaker": "driftcup.console.progress_printer",
    "driftcup.sources.open_source": "driftcup.datasets.tabular.opening.open_table",
    "driftcup.spelling.Spelling": "driftcup.datasets.tabular.columns.Notation",
    "driftcup.spelling.read_dates": "driftcup.datasets.tabular.dates.read_dates",
    "driftcup.table.Source": "driftcup.datasets.tabular.raw_table.RawTable",
    "driftcup.text_tables.read_text": "driftcup.datasets.tabular.delimited.open_delimited",
    "driftcup.writing.Description": "driftcup_ingestion.data.writer.Description",
    "driftcup.writing.staged": "driftcup.files.staged",
    "driftcup.writing.write_dataset": "driftcup_ingestion.data.writer.write_dataset",
    "driftcup.writing.DEFAULT_TIME_BUDGET": "driftcup_ingestion.data.writer.DEFAULT_TIME_BUDGET",
    "driftcup_ingestion.record.Output": "driftcup_ingestion.output.Output",
    "driftcup_ingestion.tables.Table": "driftcup_ingestion.data.parser.ParsedBatch",
    **{
        f"driftcup_ingestion.dataset.{name}": f"driftcup_ingestion.data.header.{name}"
        for name in ("BINARY", "FORMAT_VERSION", "KINDS", "MAX_CLASSES", "MULTICLASS", "TEXT_KINDS")
    },
}


def old_names(module: str) -> Callable[[str], object]:
    """Return the ``__getattr__`` by which a module still has the names that have left it."""

    def find(name: str) -> object:
        if f"{module}.{name}" not in NAMES:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home, _, new_name = NAMES[f"{module}.{name}"].rpartition(".")
        return getattr(import_module(home), new_name)

    return find


class MovedModules:
    """The import system's last resort, for the names in `MODULES`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Claim an old name."""
        return ModuleSpec(name, self) if name in MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave the placeholder to Python."""

    def exec_module(self, placeholder: ModuleType) -> None:
        """Put the new module in its place."""
        old = placeholder.__name__
        sys.modules[old] = import_module(MODULES[old])
        vars(sys.modules[old])["__getattr__"] = old_names(old)
