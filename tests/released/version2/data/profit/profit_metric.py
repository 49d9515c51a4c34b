import numpy as np

WORST = -10_000.0


def score(y, predictions, rows):
    """The mean profit if we lend wherever the risk is under a half. Health pays double."""
    rate = np.where(y == 1, -0.5, 0.25) * np.where(np.asarray(rows["sector"]) == "health", 2, 1)
    return float(np.mean(rate * rows["amount"] * (predictions < 0.5)))
