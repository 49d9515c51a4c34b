"""Predictions that are valid, but are scored in a way that their author cannot have meant.

The words quote no prediction, since a model could put labels there and a report can be public.
"""

from __future__ import annotations

import numpy as np

from .metrics import STANDARD

NOT_PROBABILITIES = (
    "the predictions are not between 0 and 1, but this metric takes 0.5 or more for class 1 and "
    "anything less for class 0; return probabilities, or the class indexes 0 and 1"
)
HARD_LABELS = (
    "the predictions are only class labels, but this metric judges how rows are ranked; return "
    "probabilities, as from predict_proba"
)
ROW_NUMBERS = "the first column only numbers the rows, but is taken for class 0's; leave it out"
NO_UPDATE = (
    "the model has something such as Update or partial_fit, but no method named update, so it "
    "learnt only once; see its log"
)


def prediction_warning(metric: str, values: np.ndarray, n_classes: int) -> str:
    """Return what is odd about a batch's predictions, as the model gave them, if anything is."""
    is_single = values.shape[1] == 1
    if metric in STANDARD and STANDARD[metric].decides and is_single and n_classes == 2:
        outside = values.min() < -0.25 or values.max() > 1.25  # a regression overshoots a little
        return NOT_PROBABILITIES if outside and not np.isin(values, (-1, 1)).all() else ""
    if not is_single and values.max() > 1.25 and (values[:, 0] == np.arange(len(values))).all():
        return ROW_NUMBERS
    if metric in ("auc_metric", "ap_metric") and (values == values.round()).all():
        return HARD_LABELS if 1 < len(np.unique(values)) <= n_classes else ""
    return ""
