"""The lesson's checks name the mistakes that students make."""

import linecache

import numpy as np
import pandas as pd
import pytest

from driftcup import lesson


def detector(shift=0, sign=1, wait=True, log=np.log, highest=max):
    def first_alarm(correct, n, delta):
        best = None
        for index in range(n - 1 if wait else 0, len(correct)):
            share = sign * correct[max(0, index - n + 1) : index + 1].mean()
            best = share if best is None else highest(best, share)
            if best - share > np.sqrt(log(1 / delta) / (2 * n)):
                return index + shift

    return first_alarm


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (detector(), "Right"),
        (detector(shift=1), "one row late"),
        (detector(sign=-1), "rises, not falls"),
        (detector(wait=False), "until the window is full"),
        (detector(log=np.log10), "ε is 0.2628"),
        (detector(highest=lambda first, _: first), "rises from 50% to 95%"),
        (lambda *_: True, "an index or None, not True"),
    ],
)
def test_a_detectors_mistake_is_named(answer, words):
    mark = lesson.check_fhddm(answer)
    assert words in repr(mark)
    assert mark.ok == (words == "Right")


def test_only_the_shortest_window_is_right():
    assert [lesson.check_window(n).ok for n in (690, 691, 692, 690.8)] == [
        False,
        True,
        False,
        False,
    ]


class Counts:
    def fit(self, X, y):
        self.seen = pd.Series(y, X.astype(str).agg("".join, axis=1))

    def predict(self, X):
        return self.seen.groupby(level=0).mean()[X.astype(str).agg("".join, axis=1)].to_numpy()


class Hoarding(Counts):
    def update(self, X, y):
        old = self.seen
        self.fit(X, y)
        self.seen = pd.concat([old, self.seen])


def test_a_model_that_does_not_follow_is_told_why():
    assert "no method named update" in repr(lesson.check_update(Counts))
    assert "old rows" in repr(lesson.check_update(Hoarding))
    assert "has 0 values" in repr(lesson.check_late_labels(Hoarding))


def test_a_cell_that_leans_on_another_is_not_packed(tmp_path, monkeypatch):
    cell = (
        "class Model:\n  def fit(self, X, y): pass\n  def predict(self, X): return np.ones(len(X))"
    )
    monkeypatch.setitem(
        linecache.cache, "<cell>", (len(cell), None, cell.splitlines(True), "<cell>")
    )
    names = {"np": np}
    exec(compile(cell, "<cell>", "exec"), names)
    assert "name 'np' is not defined" in repr(lesson.hand_in(names["Model"], tmp_path / "m.zip"))
    assert not (tmp_path / "m.zip").exists()
