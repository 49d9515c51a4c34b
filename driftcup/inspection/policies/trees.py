"""The model that the command plays: LightGBM, on columns that it can take from any table."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from driftcup_ingestion import Info

from ..features import calendar


def default_trees(info: Info) -> Any:
    """Return LightGBM for a dataset's task and metric."""
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    # Without the penalty, a rare class makes the trees' steps blow up.
    common: dict[str, Any] = {"reg_lambda": 1.0, "random_state": info.seed, "verbose": -1}
    if info.n_classes:
        is_balanced = info.metric in ("bac_metric", "f1_metric")
        trees: Any = LGBMClassifier(class_weight="balanced" if is_balanced else None, **common)
    else:
        is_absolute = info.metric in ("mae_metric", "wape_metric")
        trees = LGBMRegressor(objective="l1" if is_absolute else "l2", **common)
    columns = FunctionTransformer(_for_trees, kw_args={"kinds": list(info.feature_types)})
    return make_pipeline(columns, trees)


def _for_trees(X: pd.DataFrame, kinds: list[str]) -> pd.DataFrame:
    """Add each time's hour and weekday, and number the columns, as LightGBM refuses some names."""
    columns = [column for _, column in X.items()]
    for column, kind in zip(list(columns), kinds):
        if kind == "Time":
            times = column.to_numpy(float)
            fields = calendar(times, np.nan_to_num(np.fmin.reduce(times)))[:2]
            empty = [np.full(len(X), np.nan)] * 2
            columns += [pd.Series(field, X.index) for field in fields or empty]
    return pd.DataFrame({f"x{place}": column for place, column in enumerate(columns)})
