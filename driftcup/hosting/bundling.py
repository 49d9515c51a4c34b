"""``driftcup bundle``: a competition, ready to upload."""

from __future__ import annotations

import hashlib
import json
import secrets
import shutil
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import yaml

from driftcup_ingestion.data.dataset import Dataset, find_datasets
from driftcup_ingestion.data.header import INFO_SUFFIX
from driftcup_ingestion.data.reader import BatchReader
from driftcup_ingestion.data.writer import write_revealed
from driftcup_ingestion.environments.vendor import vendored_packages
from driftcup_ingestion.errors import DataError, UsageError
from driftcup_ingestion.ticker import Ticker
from driftcup_ingestion.vault import FORMAT_VERSION, MANIFEST
from driftcup_scoring import metrics
from driftcup_scoring.metrics import METRICS
from driftcup_scoring.own_metric import is_own
from driftcup_scoring.scores import LARGEST

from .. import kit
from ..arguments import as_path
from ..checks.bundle_rules import check_bundle
from ..console import Echo, progress_printer
from ..datasets.folders import open_datasets, scorer_of
from ..datasets.generating import generate
from ..datasets.metric_choice import check_own_metric
from ..files import refuse_overwrite
from ..kit import PathLike
from ..staging import staged
from .competition import DEFAULTS, Competition, Phase, read_competition
from .packing import zip_folder
from .pages import describe_image, render_pages
from .platforms import PARTS, PLATFORMS, STARTING_KIT, Platform, score_columns
from .practice import write_practice
from .starting import PROGRAMS, copy_program, copy_tree, write_kit


def bundle(
    data: PathLike,
    out: PathLike,
    *,
    platform: str = "codabench",
    final_data: PathLike | None = None,
    settings: PathLike | None = None,
    trusted: bool = False,
    force: bool = False,
    quiet: bool = False,
) -> Path:
    """Write a competition bundle and return its path. It holds the labels, so keep it private.

    Parameters
    ----------
    data, final_data
        The datasets of the feedback phase, and those of an optional final phase.
    platform
        ``codabench`` or ``codalab``.
    settings
        A file with the title, dates and pages. Default: ``NAME.settings.yaml`` beside `out`,
        which is written with the default values if it is not there.
    trusted
        Run a dataset's own metric even where it cannot be confined.

    Examples
    --------
    >>> driftcup.bundle("sample_data/stagger", "cup.zip", quiet=True).name
    'cup.zip'
    """
    echo, out = progress_printer(quiet), as_path(out, "out")
    if platform not in PLATFORMS:
        raise UsageError(f"unknown platform {platform!r}; use one of {', '.join(PLATFORMS)}")
    if out.is_dir():
        raise UsageError(f"{out} is a folder; give --out a file name such as competition.zip")
    path = Path(settings or out.with_suffix(".settings.yaml"))
    competition = read_competition(path if settings or path.exists() else DEFAULTS)
    final = [] if final_data is None or str(final_data) == "" else _open(final_data, trusted, echo)
    phases = competition.phases(_open(data, trusted, echo), final)
    if (end := phases[0].end) and end < datetime.now(timezone.utc):
        echo(f"Warning: the feedback phase ends on {end:%Y-%m-%d %H:%M} UTC, which is past")
    if final and _labels(phases[0].datasets) & _labels(phases[1].datasets):
        echo("Warning: the final phase has batches that the feedback phase reveals")

    with staged(out) as partial:
        refuse_overwrite(out, force)
        root, work = partial.with_name("bundle"), partial.with_name("work")
        tick = Ticker(echo)
        practice = _write_starting_kit(work, competition, phases, echo)
        _write_description(root, competition, phases, PLATFORMS[platform], practice)
        zip_folder(work, root / STARTING_KIT)
        shutil.rmtree(work)
        for phase in phases:
            _write_phase(work, competition, phase, len(score_columns(phases)), PLATFORMS[platform])
            for part in PARTS:
                zip_folder(work / part, root / phase.file(part), echo=tick)
            shutil.rmtree(work)
        report = check_bundle(root)
        if not report.ok:
            raise UsageError(f"the platform would refuse this bundle:\n{report}")
        zip_folder(root, partial, echo=tick)
    if not path.exists():
        shutil.copyfile(DEFAULTS, path)
    for finding in report.findings:
        echo(f"Warning: {finding.message}")
    echo(PLATFORMS[platform].caution)
    echo(f"The title, dates and pages are set in {path}")
    return out


def _open(data: PathLike, trusted: bool, echo: Echo) -> list[Dataset]:
    datasets = open_datasets(data, trusted)
    for dataset in datasets:
        BatchReader([dataset], echo=echo)
        if is_own(dataset.metric):
            check_own_metric(dataset)
        elif getattr(METRICS[dataset.metric].function, "__module__", "") != metrics.__name__:
            raise UsageError(
                f"{dataset.name}: {dataset.metric} was registered in this Python session, so the "
                "bundle's scorer would not have it; put it in a file with WORST and "
                "score(y, predictions, rows), and prepare the data with --metric FILE.py"
            )
        scorer = scorer_of(dataset)
        if abs(scorer.fail(1, "").chance) > LARGEST:
            raise UsageError(
                f"{dataset.name}: scores would pass {LARGEST:.0e}, the most that a leaderboard "
                "stores; give the amounts in larger units, such as millions"
            )
        if not dataset.time_budget:
            raise DataError(f"{dataset.name}{INFO_SUFFIX} has no time_budget; add one, in seconds")
    return datasets


def _write_description(
    root: Path,
    competition: Competition,
    phases: Sequence[Phase],
    platform: Platform,
    practice: Sequence[str],
) -> None:
    (root / "pages").mkdir(parents=True)
    mean_rank = platform.has_mean_rank or competition.mean_rank
    for page, text in render_pages(competition, phases, mean_rank, practice).items():
        (root / "pages" / (page + platform.page_suffix)).write_bytes(platform.render(text).encode())
    logo, content = competition.logo_file()
    (root / logo).write_bytes(content)
    definition = yaml.safe_dump(platform.define(competition, phases), sort_keys=False)
    (root / "competition.yaml").write_text(definition)
    requirements = kit.ROOT / "sample_code_submission" / "requirements.txt"
    _copy([kit.TEMPLATES / "Dockerfile", requirements], root / "docker")


def _write_phase(
    work: Path, competition: Competition, phase: Phase, columns: int, platform: Platform
) -> None:
    """Write a phase's four parts as folders of `work`."""
    for name in PROGRAMS:
        copy_program(name, work / name)
    copy_tree(vendored_packages(), work / "ingestion_program" / "vendor")
    limits = {
        "--memory-limit": competition.memory_limit,
        "--disk-limit": competition.disk_limit,
        "--cores": competition.cores,
    }
    options = "".join(f" {option} {value}" for option, value in limits.items() if value)
    if not competition.no_network:
        options += " --network"
    _add_options(work / "ingestion_program", options)
    _add_options(work / "scoring_program", " --trusted")  # the metric is the organiser's own

    vault, reference = work / platform.vault, work / "reference_data"
    for dataset in phase.datasets:
        public = [*dataset.descriptions(), *(batch.path for batch in dataset.batches)]
        if dataset.label_delay is not None:  # otherwise some training labels are late, too
            public += [batch.label_path for batch in dataset.train]
        _copy(public, work / "input_data" / dataset.name)
        for_scoring = [dataset.folder / (dataset.name + INFO_SUFFIX), *dataset.metric_files()]
        _copy(
            [*for_scoring, *dataset.dates_files(), *(b.label_path for b in dataset.test)], reference
        )
        write_revealed(dataset, vault)
    manifest = {
        "format_version": FORMAT_VERSION,
        "key": secrets.token_hex(32),
        "time_limit": phase.time_limit,
        "columns": columns,
    }
    for folder in (vault, reference):
        (folder / MANIFEST).write_text(json.dumps(manifest))


def _add_options(program: Path, options: str) -> None:
    """Append to the command, which is the first line of a program's ``metadata``."""
    metadata = program / "metadata"
    metadata.write_bytes(metadata.read_text().replace("\n", f"{options}\n", 1).encode())


def _write_starting_kit(
    folder: Path, competition: Competition, phases: Sequence[Phase], echo: Echo
) -> list[str]:
    """Write the kit, and return the names of the organiser's own datasets in it."""
    write_kit(folder)
    with (folder / "README.md").open("a", encoding="utf-8") as readme:
        readme.write(f"\n{describe_image(competition.docker_image)}\n")
    copy_tree(kit.PACKAGE, folder / "driftcup", "_kit")
    _copy([kit.ROOT / "setup.cfg", kit.ROOT / "pyproject.toml"], folder)
    hidden = _labels([dataset for phase in phases for dataset in phase.datasets])
    samples = folder / "sample_data"
    for dataset in find_datasets(samples):
        if _labels([dataset]) & hidden:  # the competition is on the sample data itself
            shutil.rmtree(dataset.folder)
    sliced = phases[0].datasets if competition.practice_rows else []
    for dataset in sliced:
        shutil.rmtree(samples / dataset.name, ignore_errors=True)
        write_practice(dataset, competition.practice_rows or 0, samples / dataset.name, echo)
    given = open_datasets(competition.practice_data) if competition.practice_data else []
    for dataset in given:
        if _labels([dataset]) & hidden:
            raise UsageError(f"practice_data: {dataset.name} has the competition's hidden labels")
        shutil.rmtree(samples / dataset.name, ignore_errors=True)
        _copy(dataset.files() + dataset.dates_files(), samples / dataset.name)
    if names := sorted({dataset.name for dataset in [*sliced, *given]}):
        with (folder / "README.md").open("a", encoding="utf-8") as readme:
            readme.write(
                "\nThese have the competition's own columns. Give them to `run` and `check`:\n\n"
            )
            readme.writelines(f"    --data sample_data/{name}\n" for name in names)
    if not any(samples.glob(f"*/*{INFO_SUFFIX}")):
        generate("clicks", samples, rows=8000, seed=secrets.randbits(31), time_budget=60)
    return names


def _labels(datasets: Iterable[Dataset]) -> set[bytes]:
    """Fingerprint the test labels, except those too few or too even to tell a dataset by."""
    labels = (batch.labels for dataset in datasets for batch in dataset.test)
    return {
        hashlib.sha256(y.tobytes()).digest()
        for y in labels
        if y is not None and y.std() * len(y) > 8 * min(1, np.ptp(y))
    }


def _copy(paths: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copyfile(path, folder / path.name)
