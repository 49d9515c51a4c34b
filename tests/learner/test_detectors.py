import numpy as np
import pytest
from river.drift.binary import FHDDM as RiverFHDDM

from driftcup_learner.detectors import DETECTORS, FHDDM


def alarms_in_batches(detector, bits, size):
    """Return every alarm, resetting after each as river does."""
    alarms, position = [], 0
    while position < len(bits):
        row = detector.first_alarm(bits[position : position + size])
        if row is None:
            position += size
        else:
            alarms.append(position + row)
            position += row + 1
            detector.reset()
    return alarms


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("window", "delta", "size"), [(100, 1e-6, 1000), (100, 1e-6, 7), (25, 1e-2, 60)]
)
def test_fhddm_raises_the_same_alarms_as_rivers(seed, window, delta, size):
    rng = np.random.default_rng(seed)
    bits = rng.random(8000) < np.repeat(rng.uniform(0.2, 1, 16), 500)
    theirs, expected = RiverFHDDM(window, delta), []
    for row, bit in enumerate(bits.tolist()):
        theirs.update(bit)
        expected += [row] * theirs.drift_detected
    assert expected
    assert alarms_in_batches(FHDDM(window, delta), bits, size) == expected


@pytest.mark.parametrize("detector", DETECTORS.values())
def test_a_fall_raises_an_alarm_and_a_rise_does_not(detector):
    first_half = np.arange(1000) < 500
    assert 500 < detector().first_alarm(first_half) < 600
    assert detector().first_alarm(~first_half) is None
