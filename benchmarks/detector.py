"""Time our FHDDM and river's on the same million bits: python benchmarks/detector.py"""

import time

import numpy as np
from river.drift.binary import FHDDM as RiverFHDDM

from driftcup_learner import FHDDM

if __name__ == "__main__":
    bits = np.random.default_rng(0).random(1_000_000) < 0.9
    started = time.perf_counter()
    FHDDM().first_alarm(bits)
    ours = time.perf_counter() - started
    detector = RiverFHDDM()
    started = time.perf_counter()
    for bit in bits.tolist():
        detector.update(bit)
    theirs = time.perf_counter() - started
    print(f"ours {ours:.3f} s, river's {theirs:.2f} s: {theirs / ours:.0f} times as fast")
