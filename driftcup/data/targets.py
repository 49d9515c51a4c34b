"""What differs between classification and regression when a dataset is made or checked."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Union

import numpy as np
import pyarrow as pa

from driftcup_ingestion import DataError, UsageError
from driftcup_scoring import CLASSIFICATION, REGRESSION

from .tables.column import Column
from .tables.numbers import NOT_AVAILABLE
from .tables.raw_table import tidy

MAX_CLASSES = 1000
AS_REGRESSION = 'for regression, pass --metric r2, rmse or mae, or a file with TASK = "regression"'
CONVENTIONS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"))
_WORD = re.compile(r"^[^\W\d]{2}")
_WHOLE = re.compile(r"([+-]?(?:0|[1-9]\d*))(?:[.,]0{1,2})?")


@dataclass(frozen=True)
class Target:
    """A table's labels. `classes` is empty in regression, and `absent` marks rows without one."""

    classes: list[str]
    labels: np.ndarray
    absent: np.ndarray


class ClassTarget:
    """Labels are class indexes."""

    column_kind = "Categorical"
    too_little = "no rows, or one class only"

    def read(self, column: Column, positive: str | None, notes: list[str]) -> Target:
        """Number the classes of a target column."""
        classes, labels = read_classes(column, positive, notes)
        return Target(classes, labels, labels < 0)

    def describe(self, classes: Sequence[str], y: np.ndarray) -> str:
        """Sum the labels up in a line."""
        counts = np.bincount(y, minlength=len(classes))
        return f"Classes: {', '.join(f'{i} = {c} ({counts[i]:,})' for i, c in enumerate(classes))}"

    def can_fit(self, y: np.ndarray) -> bool:
        """Tell whether there is anything to learn from these labels."""
        return len(np.unique(y)) > 1

    def as_classes(self, y: np.ndarray, parts: int) -> np.ndarray:
        """Return the labels, for the checks that count classes."""
        return y

    def add_noise(self, y: np.ndarray, wrong: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Make the `wrong` ones among the labels of two classes wrong."""
        return (y ^ wrong).astype(int)

    def plausible_predictions(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        """Return what a mediocre model might predict."""
        scores = np.random.default_rng(0).random((len(y), n_classes)) + 0.4 * (
            y[:, None] == np.arange(n_classes)
        )
        return scores / scores.sum(axis=1, keepdims=True)


class NumericTarget:
    """Labels are numbers."""

    column_kind = "Numerical"
    too_little = "no rows"
    least_values = 2

    def read(self, column: Column, positive: str | None, notes: list[str]) -> Target:
        """Take the numbers of a target column."""
        values = column.numbers()
        absent = column.missing()
        if positive is not None:
            raise UsageError("--positive names a class, but the metric is for regression; drop one")
        if (np.abs(values[~absent]) > 1e100).any():
            raise DataError(
                f"the target {column.name!r} holds a value that is infinite or over 1e100; "
                "correct it, or name it with --missing"
            )
        if len(np.unique(values[~absent])) < self.least_values:
            raise DataError(f"the target {column.name!r} needs two different values or more")
        return Target([], values, absent)

    def describe(self, classes: Sequence[str], y: np.ndarray) -> str:
        """Sum the labels up in a line."""
        return f"Target: {y.min():,.6g} to {y.max():,.6g}, mean {y.mean():,.6g}"

    def can_fit(self, y: np.ndarray) -> bool:
        """Tell whether there is anything to learn from these labels."""
        return len(y) > 0

    def as_classes(self, y: np.ndarray, parts: int) -> np.ndarray:
        """Cut the values into equal `parts`, for the checks that count classes."""
        return np.searchsorted(np.quantile(y, np.arange(1, parts) / parts), y)

    def add_noise(self, y: np.ndarray, wrong: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Give the `wrong` rows another row's value."""
        return np.where(wrong, rng.permutation(y), y)

    def plausible_predictions(self, y: np.ndarray, n_classes: int) -> np.ndarray:
        """Return what a mediocre model might predict."""
        return 0.7 * y + 0.3 * np.random.default_rng(0).permutation(y)


class LaterNumbers(NumericTarget):
    """The labels of rows that are added to a dataset. They may well be all the same."""

    least_values = 0


@dataclass(frozen=True)
class LaterClasses(ClassTarget):
    """The labels of rows that are added to a dataset, which has these `classes`."""

    classes: list[str]

    def read(self, column: Column, positive: str | None, notes: list[str]) -> Target:
        """Give each row its class's index, in whichever spelling."""
        exact = {name: index for index, name in enumerate(self.classes)}
        alike = {_spelling_key(name): index for name, index in exact.items()}
        are_numbers = all(map(_WHOLE.fullmatch, self.classes))
        lookup = []
        for text in column.values.dictionary.to_pylist():
            whole = _WHOLE.fullmatch(text) if are_numbers else None
            name = str(int(whole[1])) if whole else text
            index = exact.get(name, alike.get(_spelling_key(name), -1))
            if index < 0 and not re.match(NOT_AVAILABLE, text):
                raise DataError(
                    f"the target {column.name!r} has the class {text!r:.60}, but the dataset's are "
                    f"{', '.join(map(repr, self.classes[:20]))}; correct or remove those rows"
                )
            lookup.append(index)
        labels = np.array([*lookup, -1])[column.values.indices.fill_null(-1).to_numpy()]
        return Target(self.classes, labels, labels < 0)


TargetType = Union[ClassTarget, NumericTarget]
TARGET_TYPES: dict[str, TargetType] = {CLASSIFICATION: ClassTarget(), REGRESSION: NumericTarget()}


def one_spelling(target: Column, notes: list[str]) -> Column:
    """Merge classes that were typed in several ways, as ``Low``, ``low`` and ``low.`` are."""
    texts = target.values.dictionary.to_pylist()
    if len(texts) > MAX_CLASSES:
        return target
    counts = np.bincount(target.values.indices.drop_null().to_numpy(), minlength=len(texts))
    keys = [*map(_spelling_key, texts)]
    usual = {keys[place]: texts[place] for place in np.argsort(counts, kind="stable")}
    respelt = [
        f"{text!r} as {usual[key]!r}" for key, text in zip(keys, texts) if usual[key] != text
    ]
    if not respelt:
        return target
    notes.append(f"classes that differ only in spelling are one: {', '.join(respelt[:9])}")
    merged = pa.array([usual[key] for key in keys]).take(target.values.indices)
    return replace(target, values=merged.dictionary_encode())


def _spelling_key(text: str) -> str:
    """Single letters stay apart, since there the case may be what is predicted."""
    key = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
    return key if len(key) > 1 else text


def read_classes(
    target: Column, positive: str | None, notes: list[str]
) -> tuple[list[str], np.ndarray]:
    """Return the class names, and each row's class index or -1 where it has no label."""
    texts = target.values.dictionary.to_pylist()
    absent = {text for text in texts if re.match(NOT_AVAILABLE, text)}
    numbers = {text: _WHOLE.fullmatch(text) for text in texts if text not in absent}
    if numbers and all(numbers.values()):  # so 1 and 1.0 are one class, and NA is none
        names = {text: str(int(match[1])) for text, match in numbers.items() if match}
        classes = sorted(set(names.values()), key=int)
    else:
        names = {text: text for text in texts}
        classes = sorted(texts, key=lambda text: (text.casefold(), text))
        if absent:
            notes.append(f"{min(absent)!r} counts as a class; if it means no label, pass --missing")
    declared = target.declared()
    if set(classes) <= set(declared):
        classes = sorted(
            classes, key={name: place for place, name in enumerate(declared)}.__getitem__
        )
    _check_classes(target, classes, notes)
    index = {name: number for number, name in enumerate(classes)}
    lookup = np.array([index[names[text]] if text in names else -1 for text in texts] + [-1])
    labels = lookup[target.values.indices.fill_null(-1).to_numpy()]
    if positive is not None:
        positive = _positive_class(classes, positive)
    elif len(classes) == 2:
        positive = _default_positive(classes, labels)
    if positive == classes[0]:
        return classes[::-1], np.where(labels < 0, labels, 1 - labels)
    return classes, labels


def _default_positive(classes: list[str], labels: np.ndarray) -> str:
    """Return the class that is class 1 by convention; or else the rarer, or else the later one."""
    by_spelling = {name.casefold(): name for name in classes}
    for negative, positive in CONVENTIONS:
        if set(by_spelling) == {negative, positive}:
            return by_spelling[positive]
    return classes[0] if (labels == 0).sum() < (labels == 1).sum() else classes[1]


def may_be_counts(classes: Sequence[str]) -> bool:
    """Tell whether so many classes are whole numbers that regression may have been meant."""
    return len(classes) > 20 and all(map(_WHOLE.fullmatch, classes))


def _check_classes(target: Column, classes: list[str], notes: list[str]) -> None:
    fractions = len(classes) > 20 and any(re.fullmatch(r"-?\d*[.,]\d+", c) for c in classes)
    if len(classes) > MAX_CLASSES or fractions:
        has_words = sum(map(bool, map(_WORD.search, classes))) > len(classes) / 2
        remedy = "check --target, or group" if has_words else f"{AS_REGRESSION}, or else bin"
        raise DataError(
            f"the target {target.name!r} has {len(classes):,} different values; "
            f"{remedy} them into up to {MAX_CLASSES} classes"
        )
    if may_be_counts(classes):
        notes.append(f"each of the target's {len(classes)} numbers is a class; {AS_REGRESSION}")
    if len(classes) < 2:
        raise DataError(f"the target {target.name!r} needs two classes or more; found {classes}")
    if len({name.casefold() for name in classes}) < len(classes):
        notes.append("some classes differ only in letter case, and are kept apart")


def _positive_class(classes: list[str], positive: str) -> str:
    positive = tidy(positive)
    found = [name for name in classes if name == positive] or [
        name for name in classes if name.casefold() == positive.strip().casefold()
    ]
    if len(classes) != 2 or len(found) != 1:
        raise UsageError(
            f"--positive {positive!r} must be one of two classes; found {classes[:20]}"
        )
    return found[0]
