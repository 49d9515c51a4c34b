"""``driftcup bundle``: a competition, ready to upload."""

from __future__ import annotations

import json
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path

import yaml

from driftcup.hosting.hidden_files import write_revealed
from driftcup.hosting.vendor import vendored_packages
from driftcup_ingestion import (
    INFO_SUFFIX,
    PARSED_SUFFIX,
    VAULT_FORMAT,
    VAULT_MANIFEST,
    Dataset,
    Echo,
    ParsedBatch,
    Ticker,
    UsageError,
    progress_printer,
    read_batches,
)

from .. import kit
from .._util.arguments import as_path
from .._util.copying import copy_files, copy_tree, zip_folder
from .._util.overwriting import refuse_overwrite
from .._util.staging import staged
from ..checks.bundle_data import PARTS
from ..checks.bundle_rules import check_bundle
from ..kit import PathLike
from .competition_kit import write_starting_kit
from .hidden_files import write_parsed
from .init import PROGRAMS, copy_program
from .pages import platform_venue, render_pages
from .phase import Phase
from .phase_data import open_phases
from .platforms import PLATFORMS, STARTING_KIT, Platform, score_columns
from .settings import DEFAULTS, Competition, read_competition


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
    echo = progress_printer(quiet)
    out = as_path(out, "out")
    if platform not in PLATFORMS:
        raise UsageError(f"unknown platform {platform!r}; use one of {', '.join(PLATFORMS)}")
    if out.is_dir():
        raise UsageError(f"{out} is a folder; give --out a file name such as competition.zip")
    path = Path(settings or out.with_suffix(".settings.yaml"))
    competition = read_competition(path if settings or path.exists() else DEFAULTS)
    phases = open_phases(competition, data, final_data, trusted, echo)
    if (end := phases[0].end) and end < datetime.now(timezone.utc):
        echo(f"Warning: the feedback phase ends on {end:%Y-%m-%d %H:%M} UTC, which is past")
    venue = platform_venue(competition, PLATFORMS[platform].has_mean_rank)

    with staged(out) as partial:
        refuse_overwrite([out], force=force)
        root = partial.with_name("bundle")
        work = partial.with_name("work")
        tick = Ticker(echo)
        practice = write_starting_kit(work, competition, phases, venue, echo)
        pages = render_pages(competition, phases, venue, practice)
        _write_description(root, competition, phases, PLATFORMS[platform], pages)
        zip_folder(work, root / STARTING_KIT)
        shutil.rmtree(work)
        for phase in phases:
            _write_programs(work, competition)
            _write_data(work, phase, len(score_columns(phases)), PLATFORMS[platform], tick)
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


def _write_description(
    root: Path,
    competition: Competition,
    phases: Sequence[Phase],
    platform: Platform,
    pages: Mapping[str, str],
) -> None:
    (root / "pages").mkdir(parents=True)
    for page, text in pages.items():
        (root / "pages" / (page + platform.page_suffix)).write_bytes(platform.render(text).encode())
    logo, content = competition.logo_file()
    (root / logo).write_bytes(content)
    definition = yaml.safe_dump(platform.define(competition, phases), sort_keys=False)
    (root / "competition.yaml").write_text(definition)
    requirements = kit.ROOT / "sample_code_submission" / "requirements.txt"
    copy_files([kit.TEMPLATES / "Dockerfile", requirements], root / "docker")


def _write_programs(work: Path, competition: Competition) -> None:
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


def _write_data(work: Path, phase: Phase, columns: int, platform: Platform, tick: Echo) -> None:
    """Write a phase's data. No row goes into ``input_data``, which a submission's command reads."""
    vault = work / platform.vault
    reference = work / "reference_data"
    for dataset in phase.datasets:
        copy_files(dataset.descriptions(), work / "input_data" / dataset.name)
        for_scoring = [dataset.folder / (dataset.name + INFO_SUFFIX), *dataset.metric_files()]
        copy_files([*for_scoring, *(batch.label_path for batch in dataset.test)], reference)
        write_revealed(dataset, vault)
        path = vault / (dataset.name + PARSED_SUFFIX)
        batches = _parsed(dataset, tick)
        write_parsed(path, batches, dataset.feature_types, len(dataset.train))
    manifest = {
        "format_version": VAULT_FORMAT,
        "key": secrets.token_hex(32),
        "time_limit": phase.time_limit,
        "columns": columns,
        "role": phase.role,
    }
    for folder in (vault, reference):
        (folder / VAULT_MANIFEST).write_text(json.dumps(manifest))


def _parsed(dataset: Dataset, tick: Echo) -> Iterator[ParsedBatch]:
    for batch, features in zip(dataset.batches, read_batches(dataset)):
        tick(f"parsing {batch.path.name}")
        yield features


def _add_options(program: Path, options: str) -> None:
    """Append to the command, which is the first line of a program's ``metadata``."""
    metadata = program / "metadata"
    metadata.write_bytes(metadata.read_text().replace("\n", f"{options}\n", 1).encode())
