"""Checking datasets: their format, and the flaws that spoil a competition."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from driftcup_ingestion import TEXT_KINDS, DataError, Dataset, Echo, Ticker, reveal_moments
from driftcup_scoring import Scorer, form_for, is_own

from .._util.check_report import Report
from ..data.arrays import BatchArrays, read_arrays
from ..data.audit.leaks import Leak, find_leaks, remedy
from ..data.audit.sample import DatasetSampler
from ..data.metric_choice import check_own_metric
from ..data.opening import open_datasets
from ..data.personal import Personal
from ..data.scorers import scorer_of
from ..data.targets import TARGET_TYPES, TargetType
from .repeats import Repeats

SAMPLE_ROWS = 20_000
GIVEAWAY_RECALL = 0.97
MONTHS = 12  # so few categories are no ids, and may well change with the calendar


def check_datasets(path: Path, trusted: bool, echo: Echo) -> Report:
    """Read every batch of every dataset at `path`, and report errors and flaws."""
    report = Report(f"data {path}")
    try:
        datasets = open_datasets(path, trusted)
    except DataError as error:
        report.error("format", str(error))
        return report
    tick = Ticker(echo)
    for dataset in datasets:
        try:
            for rule, message in flaws(dataset, read_arrays(dataset, tick), tick):
                report.warn(rule, f"{dataset.name}: {message}")
        except DataError as error:
            report.error("format", str(error))
    return report


def flaws(
    dataset: Dataset,
    batches: Iterator[BatchArrays],
    tick: Echo,
    scorer: Scorer | None = None,
    on_leak: Callable[[Leak], None] | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield each flaw's rule and message, going once through the dataset's `batches`."""
    if is_own(dataset.metric) and dataset.metric_files():
        yield from (("metric", caution) for caution in check_own_metric(dataset, scorer))
    task = TARGET_TYPES[form_for(dataset.n_classes).name]
    kinds = np.array(dataset.feature_types)
    repeats = Repeats(dataset.feature_types)
    names: Sequence[object] = dataset.feature_names or range(len(kinds))
    samples = []
    labels = []
    previous = None
    personal = Personal()

    def places(doing: str) -> Iterator[int]:
        for place in range(len(kinds)):
            tick(f"{dataset.name}: {doing} column {place + 1:,} of {len(kinds):,}")
            yield place

    rng = np.random.default_rng(0)
    share = max(2, SAMPLE_ROWS // len(dataset.batches))
    sampler = DatasetSampler(dataset)
    for index, (arrays, batch) in enumerate(zip(batches, dataset.batches)):
        sampler.add(index, arrays)
        repeats.add(batch.path.name, arrays)
        if batch is dataset.train[0] or batch is dataset.test[-1]:
            for place in places("looking for personal data in"):
                personal.add(
                    str(names[place]), kinds[place], arrays.take(place, slice(SAMPLE_ROWS))
                )
        if batch is dataset.test[0] and previous is not None:
            yield from _unmatched_ids(previous, arrays, names, kinds)
        previous = arrays if batch is dataset.train[-1] else None
        chosen = rng.permutation(len(arrays.y))[:share]
        samples.append([arrays.take(place, chosen) for place in range(len(kinds))])
        labels.append(arrays.y[chosen])
    yield from (("personal", warning) for warning in personal.warnings())
    if repeats.found:
        yield "repeated batches", f"{'; '.join(repeats.found[:3])}; remove the copies"
    yield from _label_flaws(dataset, scorer or scorer_of(dataset), task)
    classes = task.as_classes(np.concatenate(labels), 4)
    columns = (
        (names[place], np.concatenate([sample[place] for sample in samples]), kinds[place])
        for place in places("predicting the label from")
    )
    yield from _giveaways(columns, classes)
    tick(f"{dataset.name}: looking for labels that other rows give away")
    audited = sampler.sample()
    for leak, _ in find_leaks(audited):
        if on_leak:
            on_leak(leak)
        yield "leak", f"{leak.text}; {remedy(leak, audited.time is not None, dataset.step)}"
    if not dataset.time_budget:
        yield "no budget", f"{dataset.name}_public.info has no time_budget; add one, in seconds"


def _unmatched_ids(
    train: BatchArrays, test: BatchArrays, names: Sequence[object], kinds: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Compare how ids carry over into the test files with how they do inside the training file."""
    half = len(train.y) // 2
    broken = []
    for place in np.flatnonzero(kinds == "Categorical").tolist():
        name = names[place]
        before = train.take(place)
        early, late, after = (
            pd.Series(part, dtype=object).dropna()
            for part in (before[:half], before[half:], test.take(place))
        )
        if min(len(late), len(after)) >= 10 and early.nunique() > MONTHS:
            inside = late.isin(early).mean()
            across = after.isin(pd.concat([early, late])).mean()
            if inside > 0.3 and across < 0.25 * inside:
                broken.append(f"{name!r} ({across:.0%})")
    if broken:
        yield (
            "unmatched categories",
            f"few rows of the first test batch have a category seen in training, in column "
            f"{', '.join(broken[:8])}; were the ids rounded or respelt on one side? "
            "Write both sides from the same text",
        )


def _label_flaws(dataset: Dataset, scorer: Scorer, task: TargetType) -> Iterator[tuple[str, str]]:
    failed = (scorer.fail(number, "") for number in range(1, len(dataset.test) + 1))
    if undefined := [batch for batch in failed if batch.score is None]:
        yield (
            "one-class batch" if dataset.n_classes else "constant batch",
            f"test batch {', '.join(str(batch.batch) for batch in undefined[:10])} will not count, "
            f"since {undefined[0].cause}; cut fewer, larger batches",
        )
    if len(dataset.test) > 1 and not any(
        reveal_moments(batch.arrival) for batch in dataset.batches
    ):
        yield "no labels arrive", "update is never called; shorten the delay, or cut more batches"
    tests = [task.as_classes(y, 2) for y in scorer.labels]
    pairs = sum(len(y) - 1 for y in tests)
    same = sum(int((y[1:] == y[:-1]).sum()) for y in tests)
    by_chance = sum(float(np.bincount(y) @ (np.bincount(y) - 1)) / len(y) for y in tests)
    what = "the label" if dataset.n_classes else "a target on the same side of the median as that"
    too_many = max(0.3 * (pairs - by_chance), 4 * np.sqrt(pairs - by_chance))
    if same - by_chance > too_many and not dataset.step:
        yield (
            "labels in runs",
            f"{same / pairs:.0%} of test rows have {what} of the row before, against "
            f"{by_chance / pairs:.0%} by chance, so row order gives labels away; prepare the data "
            "with --shuffle, and drop columns that restore the order",
        )


def _giveaways(
    columns: Iterable[tuple[object, np.ndarray, str]], y: np.ndarray
) -> Iterator[tuple[str, str]]:
    """Learn the label from each column alone on half of the rows, and test on the other half."""
    # These are slow to import, and checking a submission or a bundle does not need them.
    from sklearn.tree import DecisionTreeClassifier
    from sklearn.utils.class_weight import compute_sample_weight

    learn = y[::2]
    truth = y[1::2]
    counts = np.bincount(truth)
    common = np.flatnonzero(counts >= 5)
    weights = compute_sample_weight("balanced", learn)
    tree = DecisionTreeClassifier(max_leaf_nodes=4 * len(counts), random_state=0)
    for name, values, kind in columns if len(common) > 1 else ():
        column = pd.Series(values, dtype=values.dtype)
        if kind in TEXT_KINDS:  # one number per category, the mean of its labels
            codes = pd.Series(pd.factorize(column)[0])
            column = codes.map(pd.Series(learn).groupby(codes[::2].to_numpy()).mean())
        ranks = pd.factorize(column, sort=True)[0].astype(np.float32)[:, None]  # missing is -1
        tree.fit(ranks[::2], learn, weights, check_input=False)
        right = tree.predict(ranks[1::2], check_input=False) == truth
        recall = np.mean(np.bincount(truth, right)[common] / counts[common])
        if recall >= GIVEAWAY_RECALL:
            yield (
                "giveaway column",
                f"column {name!r} alone predicts the label (balanced accuracy {recall:.0%}); "
                "if it is not known at prediction time, leave it out with --drop",
            )
