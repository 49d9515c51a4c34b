"""Each detector's false alarms, misses and delay, on generated bits with a known fall.

A stream has five steady batches, and then falls in the middle of the sixth. A miss is no alarm by
the end of the seventh. In `runs`, each bit repeats the last four times in five, as real errors do.
"""

import itertools

import numpy as np
import pandas as pd

from driftcup_learner.detectors import FHDDM, Auto, StackedFHDDM, make_detector

DETECTORS = {
    "fhddm, the paper's": lambda: FHDDM(100, 1e-6),
    "fhddm, window 1600": lambda: FHDDM(1600, 1e-10),
    "river's ADWIN": lambda: make_detector("river.drift.ADWIN", {}, 0, 0),
    "stacked": StackedFHDDM,
    "auto": Auto,
}
FALLS = [(0.8, 0.7), (0.7, 0.4), (0.98, 0.9)]
STREAMS = {100: 200, 1000: 100, 5000: 40, 100_000: 4}  # how many, for each batch size


def bits(rng, chances, in_runs):
    drawn = rng.random(len(chances)) < chances
    fresh = rng.random(len(chances)) < (0.2 if in_runs else 1)
    return drawn[np.maximum.accumulate(np.arange(len(chances)) * fresh)]


def trial(detector, batches):
    """Return the share of steady batches with an alarm, and the rows from the fall to its alarm."""
    false = 0
    size = len(batches[0])
    for number, batch in enumerate(batches):
        index = detector.first_alarm(batch)
        if index is not None:
            if (delay := (number - 5.5) * size + index) >= 0:
                return false / 5, delay
            if number < 5:
                false += 1
            detector.reset()
    return false / 5, np.nan


def main():
    rows = []
    for in_runs, (size, count), (high, low) in itertools.product(
        (False, True), STREAMS.items(), FALLS
    ):
        for seed in range(count):
            chances = np.where(np.arange(7 * size) < 5.5 * size, high, low)
            batches = np.split(bits(np.random.default_rng(seed), chances, in_runs), 7)
            for name, make in DETECTORS.items():
                errors = "runs" if in_runs else "independent"
                rows.append((errors, name, size, *trial(make(), batches)))
    table = pd.DataFrame(rows, columns=["errors", "detector", "batch", "false alarms", "delay"])
    table["misses"] = table["delay"].isna()
    how = {"false alarms": "mean", "misses": "mean", "delay": "median"}
    summary = table.groupby(["errors", "detector", "batch"], sort=False).agg(how)
    print(summary.unstack().round(2).to_string())


if __name__ == "__main__":
    main()
