"""Asking a library's classifier for scores, since its ``predict`` gives only labels."""

import os
import sys
from typing import Any

import numpy as np

_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")  # wherever they are installed
_OF_DECISIONS = ("acc_metric", "bac_metric", "f1_metric")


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


def class_answer(model: Any, X: Any, n_classes: int, metric: str) -> Any:
    """Return the model's scores, or under a metric of decisions its own if those differ."""
    scores = _class_scores(model, X, n_classes)
    if metric not in _OF_DECISIONS or not hasattr(model, "predict_proba") or np.ndim(scores) < 2:
        return scores
    own = np.ravel(model.predict(X))
    implied = scores[:, 1] >= scores[:, 0] if n_classes == 2 else np.argmax(scores, axis=1)
    return scores if np.array_equal(own, implied) else own


def _class_scores(model: Any, X: Any, n_classes: int) -> Any:
    """Return a column for each of the dataset's classes, also those that `model` has not seen."""
    classes = np.asarray(getattr(model, "classes_", [None])).tolist()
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
