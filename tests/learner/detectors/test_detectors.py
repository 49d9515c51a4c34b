import numpy as np
import pytest
from river.drift.binary import FHDDM as RiverFHDDM

from driftcup_learner.detectors import DETECTORS, FHDDM, StackedFHDDM, make_detector


def alarms_in_batches(detector, bits, size):
    """Return every alarm, resetting after each as river does."""
    alarms = []
    position = 0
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
    theirs = RiverFHDDM(window, delta)
    expected = []
    for row, bit in enumerate(bits.tolist()):
        theirs.update(bit)
        if theirs.drift_detected:
            expected.append(row)
    assert expected
    assert alarms_in_batches(FHDDM(window, delta), bits, size) == expected


@pytest.mark.parametrize("detector", DETECTORS.values())
def test_a_fall_raises_an_alarm_and_a_rise_does_not(detector):
    first_half = np.arange(1000) < 500
    assert 500 < detector().first_alarm(first_half) < 600
    assert detector().first_alarm(~first_half) is None


@pytest.mark.parametrize("name", ["stacked", "auto"])
@pytest.mark.parametrize(("size", "count"), [(100, 400), (500, 200), (5000, 100), (100_000, 40)])
def test_a_steady_stream_seldom_raises_an_alarm_at_any_batch_size(name, size, count):
    rng = np.random.default_rng(1)
    detector = DETECTORS[name]()
    alarms = 0
    for _ in range(count):
        if detector.first_alarm(rng.random(size) < 0.7) is not None:
            alarms += 1
            detector.reset()
    assert alarms <= 0.05 * count


@pytest.mark.parametrize("name", ["stacked", "auto"])
def test_a_fall_of_ten_points_is_caught_within_a_batch(name):
    rng = np.random.default_rng(0)
    caught = 0
    for _ in range(30):
        detector = DETECTORS[name]()
        detector.first_alarm(rng.random(5000) < 0.8)
        caught += detector.first_alarm(rng.random(5000) < 0.7) is not None
    assert caught >= 27


def test_a_detector_gets_its_own_arguments():
    assert make_detector("auto", {"rate": 0.5}, 100, 1e-6).rate == 0.5
    assert make_detector("fhddm", {"window": 7}, 100, 1e-6).window == 7
    borrowed = make_detector("river.drift.ADWIN", {"delta": 0.01}, 100, 1e-6)
    assert 500 <= borrowed.first_alarm(np.arange(1000) < 500) < 600


def test_the_stacked_detector_allows_for_errors_that_come_in_runs():
    rng = np.random.default_rng(0)
    bits = np.repeat(rng.random(1500) < np.where(np.arange(1500) < 1400, 0.85, 0.2), 20)
    *steady, drifted = np.split(bits, 15)
    stacked = StackedFHDDM()
    assert [stacked.first_alarm(batch) for batch in steady] == [None] * 14
    assert stacked.first_alarm(drifted) is not None
    assert sum(FHDDM().first_alarm(batch) is not None for batch in steady) > 7
