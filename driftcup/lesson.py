"""The checks of the exercises in ``starting_kit.ipynb``. Each says what is wrong."""

from __future__ import annotations

import linecache
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from driftcup_learner import FHDDM

from ._util.staging import temporary_folder
from .kit import ROOT, PathLike
from .running.evaluate import evaluate
from .submissions.pack import pack

STAGGER = ROOT / "sample_data/stagger"
FLIGHTS = ROOT / "sample_data/flights"
STAGGER_GOAL = 0.85
FLIGHTS_GOAL = 0.27


@dataclass(frozen=True, repr=False)
class Mark:
    """Whether an exercise is solved, and why."""

    ok: bool
    message: str

    def __repr__(self) -> str:
        return f"{'Right' if self.ok else 'Not yet'}: {self.message}"


def check_update(model: Any) -> Mark:
    """Exercise 1: a model that follows STAGGER."""
    result = evaluate(model, STAGGER)
    if result.score >= STAGGER_GOAL:
        return Mark(True, f"it scores {result.score:.2f}.")
    short = f"it scores {result.score:.2f}, not {STAGGER_GOAL}"
    if not hasattr(model, "update"):
        return Mark(False, f"{short}, and has no method named update.")
    frozen = evaluate(type("Frozen", (model,), {"update": lambda self, X, y: None}), STAGGER)
    if all(map(np.array_equal, result.predictions, frozen.predictions)):
        return Mark(False, f"{short}. Its update changes none of its predictions.")
    weak = ", ".join(map(str, result.batches.query(f"score < {STAGGER_GOAL}").index))
    hint = "After a drift, are the old rows any help?"
    return Mark(False, f"{short}. It does learn, but is weak in batch {weak}. {hint}")


def check_fhddm(first_alarm: Callable[[np.ndarray, int, float], int | None]) -> Mark:
    """Exercise 2: a detector that agrees with ours."""
    cases = list(_streams())
    ours = [FHDDM(n, delta).first_alarm(bits) for _, bits, n, delta in cases]
    yours = [first_alarm(bits.copy(), n, delta) for _, bits, n, delta in cases]
    if strange := [index for index in yours if index is not None and not _is_index(index)]:
        return Mark(False, f"it must return an index or None, not {strange[0]!r:.60}.")
    if yours == ours:
        return Mark(True, f"it agrees with ours on all {len(cases)} streams.")
    for offset, when in ((1, "late"), (-1, "early")):
        if yours == [None if index is None else index + offset for index in ours]:
            return Mark(False, f"each alarm is one row {when}. Return the window's last index.")
    if yours == [None if i is None else i - case[2] + 1 for i, case in zip(ours, cases)]:
        return Mark(False, "it returns where the window starts. Return its last index.")
    if yours == [FHDDM(n, delta).first_alarm(~bits) for _, bits, n, delta in cases]:
        return Mark(False, "it raises an alarm when the share of correct bits rises, not falls.")
    for (story, _, n, delta), own, right in zip(cases, yours, ours):
        if own != right:
            found = f"{story}, with n = {n} and δ = {delta:g}, it gives {own} and ours {right}."
            break
    if own is not None and own < n - 1:
        return Mark(False, f"{found} Wait until the window is full.")
    return Mark(False, f"{found} There, ε is {FHDDM(n, delta).epsilon:.4f}.")


def check_window(n: int) -> Mark:
    """Exercise 3: the shortest window whose ε is below 0.1."""
    if not _is_index(n) or n < 2:
        return Mark(False, f"a window is a whole number of rows, from 2 up, not {n!r:.60}.")
    epsilon = FHDDM(n).epsilon
    if epsilon >= 0.1:
        return Mark(False, f"with {n} rows, ε is {epsilon:.5f}. Solve the formula for n.")
    if FHDDM(n - 1).epsilon < 0.1:
        return Mark(False, f"with {n} rows, ε is {epsilon:.5f}, but a shorter window will do.")
    return Mark(True, f"with {n} rows, ε is {epsilon:.5f}.")


def check_late_labels(model: Any) -> Mark:
    """Exercise 4: a model whose `accuracies` are those of what it handed in."""
    result = evaluate(model, STAGGER, label_delay=2)
    noted = list(getattr(result.model, "accuracies", []))
    due = result.batches["score"].iloc[:-3]
    if len(noted) != len(due):
        return Mark(
            False, f"{len(due)} batches got labels, but accuracies has {len(noted)} values."
        )
    for (batch, score), own in zip(due.items(), noted):
        if not math.isclose(own, score):
            wrong = f"for batch {batch} it notes {own:.2f}, but that answer scored {score:.2f}."
            newest = result.predictions[batch + 1].reshape(len(result.labels[batch + 1]), -1)
            if math.isclose(own, np.mean((newest[:, -1] >= 0.5) == result.labels[batch - 1])):
                wrong += f" It holds those labels against its answer for batch {batch + 2}."
            return Mark(False, wrong)
    return Mark(True, "every label meets the answer that was given for its row.")


def hand_in(model: type, out: PathLike) -> Mark:
    """Exercise 5: score the cell that defines a model on the flights, and pack it as `out`."""
    methods = [member for member in vars(model).values() if hasattr(member, "__code__")]
    cell = "".join(linecache.getlines(methods[0].__code__.co_filename)) if methods else ""
    if not cell or model.__name__ != "Model":
        return Mark(False, "define a class named Model, with its methods, in a cell; then run it.")
    if "lesson." in cell or "get_ipython()" in cell:
        return Mark(False, "move calls of lesson, and lines with % or !, out of the model's cell.")
    names: dict[str, Any] = {"__name__": "model"}
    try:
        exec(compile(cell, methods[0].__code__.co_filename, "exec"), names)
        score = evaluate(names["Model"], FLIGHTS).score
    except NameError as error:
        return Mark(
            False, f"on its own, the model's cell fails: {error}. Import or define it there."
        )
    with temporary_folder() as folder:
        (folder / "model.py").write_text(cell + "\n", "utf-8")
        pack(folder, out, quiet=True)
    goal = "" if score >= FLIGHTS_GOAL else f", short of {FLIGHTS_GOAL}"
    return Mark(not goal, f"it scores {score:.3f}{goal}. It is packed as {out}.")


def _is_index(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _streams() -> Iterator[tuple[str, np.ndarray, int, float]]:
    """Yield what happens in a stream of bits, the bits, and a detector's settings."""
    row = np.arange(1200)
    rng = np.random.default_rng(0)
    chances = {
        "on 600 correct bits and then only wrong ones": row < 600,
        "on a stream whose first five bits are right, and then half": np.where(row < 5, 1, 0.5),
        "on a stream that gets better": np.where(row < 600, 0.3, 0.95),
        "on a stream that rises from 50% to 95% and falls to 55%": np.choose(
            row // 400, [0.5, 0.95, 0.55]
        ),
        "on a stream that slowly gets worse": np.linspace(1, 0.3, len(row)),
    }
    for n, delta in ((100, 1e-6), (40, 1e-4)):
        for story, chance in chances.items():
            yield story, rng.random(len(row)) < chance, n, delta
