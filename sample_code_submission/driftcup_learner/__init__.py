"""A learner for tables that drift: two scikit-learn estimators, and the sample's parts."""

from typing import TYPE_CHECKING

__all__ = ["DriftClassifier", "DriftRegressor"]

if TYPE_CHECKING:
    from .sklearn_api.estimators import DriftClassifier, DriftRegressor
else:

    def __getattr__(name: str) -> object:  # so that the paper's strategies import no LightGBM
        if name not in __all__:
            raise AttributeError(f"driftcup_learner has no {name!r}")
        from .sklearn_api import estimators

        return getattr(estimators, name)
