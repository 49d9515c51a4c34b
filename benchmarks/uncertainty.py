"""How often the leaderboard calls a gap real, where the truth is known.

Each entry's score wanders from batch to batch, and neighbouring batches correlate. For the error
rate all entries are equally good. For the power, one leads by twice the spread of a gap.

usage: python benchmarks/uncertainty.py [--boards 2000]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from driftcup.uncertainty import LEVEL, gaps_to_best

LEAD = 2 * 2**0.5  # each entry's scores have a spread of 1


def wandering(rng, shape, correlation):
    """Return stationary series of variance 1, along the last axis."""
    noise = rng.normal(size=shape)
    noise[..., 1:] *= (1 - correlation**2) ** 0.5
    return lfilter([1], [1, -correlation], noise)


def boards(count, entries, batches, correlation, lead=0.0, seed=0):
    """Yield each board's best entry, and the gaps of the others. Entry 0 has the `lead`."""
    rng = np.random.default_rng(seed)
    for scores in wandering(rng, (count, entries, batches), correlation):
        scores[0] += lead
        best = scores.mean(axis=1).argmax()
        yield best, gaps_to_best(scores[best] - np.delete(scores, best, axis=0))


def error_rate(*case):
    """Return the share of boards of equally good entries that call some gap real."""
    return np.mean([any(gap.p_value < LEVEL for gap in gaps) for _, gaps in boards(*case)])


def power(*case):
    """Return the share of the leader's gaps that are found, and that of intervals which hold it."""
    found, held = [], []
    for best, gaps in boards(*case, lead=LEAD):
        found += [best == 0 and gap.p_value < LEVEL for gap in gaps]
        held += [best == 0 and gap.interval[0] <= LEAD <= gap.interval[1] for gap in gaps]
    return np.mean(found), np.mean(held)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=2000)
    count = parser.parse_args().boards
    rows = [
        (*case, error_rate(count, *case), *power(count, *case))
        for entries in (2, 10, 30)
        for batches in (5, 9, 20, 100)
        for correlation in (0, 0.4, 0.5, 0.8)
        for case in [(entries, batches, correlation)]
    ]
    keys = ["entries", "batches", "correlation"]
    found = pd.DataFrame(rows, columns=[*keys, "false gap", "power", "interval holds"])
    print((100 * found.set_index(keys).unstack()).round().astype(int).to_string())


if __name__ == "__main__":
    main()
