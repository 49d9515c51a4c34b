"""Asking a library's classifier for scores, since its ``predict`` gives only labels."""

import os
import sys
from typing import Any

import numpy as np

_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")  # wherever they are installed


def is_ready_made(model: Any) -> bool:
    """Tell whether `model` is a fitted classifier whose ``predict`` comes from a library."""
    author = next((kind for kind in type(model).__mro__ if "predict" in vars(kind)), None)
    if author is None or "predict" in getattr(model, "__dict__", ()):
        return False
    path = getattr(sys.modules.get(author.__module__), "__file__", None) or ""
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
    if not (installed or author.__module__.partition(".")[0] in _LIBRARIES):
        return False
    if author.__name__ == "Pipeline":  # which only hands on to its last step
        return is_ready_made(model.steps[-1][1])
    return hasattr(model, "classes_")


def class_scores(model: Any, X: Any, n_classes: int, classes: Any = None) -> Any:
    """Return a column for each of the dataset's classes, also those that `model` has not seen."""
    classes = np.asarray(
        getattr(model, "classes_", [None]) if classes is None else classes
    ).tolist()
    if not all(index in range(n_classes) for index in classes):
        return model.predict(X)
    if hasattr(model, "predict_proba"):
        scores = np.zeros((len(X), n_classes))
        # LightGBM gives two columns even if it has seen one class.
        scores[:, np.array(classes, int)] = np.asarray(model.predict_proba(X))[:, : len(classes)]
        return scores
    if n_classes == 2 and classes == [0, 1] and hasattr(model, "decision_function"):
        return 0.5 + np.arctan(model.decision_function(X)) / np.pi  # same order, same decisions
    return model.predict(X)
