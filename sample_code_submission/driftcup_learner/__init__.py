"""A learner for tables that drift: two scikit-learn estimators, and the parts of the sample."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["FHDDM", "DriftClassifier", "DriftRegressor", "load"]

if TYPE_CHECKING:
    from .detectors import FHDDM
    from .sklearn_api.estimators import DriftClassifier, DriftRegressor
    from .sklearn_api.pickles import load
else:
    # Each name is imported when it is first used, so that the paper's strategies need no LightGBM.
    _MODULES = {
        "FHDDM": ".detectors",
        "DriftClassifier": ".sklearn_api.estimators",
        "DriftRegressor": ".sklearn_api.estimators",
        "load": ".sklearn_api.pickles",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'driftcup_learner' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
