"""What an estimator is, and what it is made of."""

from __future__ import annotations

from typing import Any


def is_estimator(model: object) -> bool:
    """Tell an estimator from a class, and from an object that has the methods of a ``Model``."""
    is_scikit_learns = hasattr(model, "get_params") and not hasattr(model, "update")
    return (is_scikit_learns or hasattr(model, "learn_one")) and not isinstance(model, type)


def is_a(kind: str, estimator: Any) -> bool:
    """Tell whether an estimator says that it is a ``classifier`` or a ``regressor``."""
    from sklearn import base

    if isinstance(estimator, base.BaseEstimator):
        return bool(getattr(base, f"is_{kind}")(estimator))
    return getattr(estimator, "_estimator_type", None) == kind


def parts(estimator: Any) -> list[Any]:
    """List an estimator and those inside it, such as a pipeline's steps."""
    inside = (value for value in estimator.get_params().values() if hasattr(value, "get_params"))
    return [estimator, *(value for value in inside if not isinstance(value, type))]


def comes_from(package: str, estimator: object) -> bool:
    """Tell whether an estimator's class, or one that it extends, belongs to a package."""
    return package in (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
