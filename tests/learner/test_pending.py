"""Predictions that are kept until their labels come."""

import numpy as np

from driftcup_learner.pending import ANSWER, Pending


def test_pending_predictions_stay_within_their_room():
    pending = Pending(memory_limit=1)
    for batch in range(1, 100):
        pending.add_predictions(batch, {ANSWER: np.full((1000, 2), batch)})
    for batch in (1, 96, 97, 99):
        pending.add_labels(
            batch, np.array([5]), np.zeros((1, 1)), np.array([0]), is_whole_batch=False
        )
    unpaired, paired = pending.take()
    assert list(unpaired.rows.batch) == [1, 96]
    assert list(paired.predictions[ANSWER][:, 0]) == list(paired.rows.batch) == [97, 99]
