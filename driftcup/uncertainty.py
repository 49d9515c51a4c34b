"""The one test by which driftcup calls a difference real, with its interval.

It is a t-test for a short series whose neighbours hang together. The series is taken to be
autoregressive, and since a few values say little about how strongly, the variance of its mean is
averaged over all strengths, each weighted by how well it fits. ``benchmarks/uncertainty.py``
measures the error rates.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy  # which imports its slow modules on first use, so no worker waits for them

LEVEL = 0.05
DECIMALS = 10  # scores that agree this far are tied, as on Codabench
LEAST_BATCHES = 4
MOST_WAVES = 20  # of a longer series only the slowest are used, so brief dependence plays no part
CORRELATIONS = np.linspace(-0.9, 0.9, 37)  # between neighbours
LOG_PRIOR = -0.5 * ((CORRELATIONS - 0.3) / 0.3) ** 2  # scores on real streams tend to persist
# Inside a stretch of a stream, what persists longer than this from block to block is no noise.
MOST_INSIDE = 0.5
MOST_POOLED = 3  # series' worth of evidence that a board's other gaps lend; they share the best


@dataclass(frozen=True)
class Estimate:
    """A mean, with its standard error and that error's degrees of freedom."""

    mean: float
    error: float
    freedom: float

    def p_value(self, tries: float = 1) -> float:
        """Return the chance of a mean this far from 0, in any of so many `tries`."""
        if not self.error:
            return 0.0 if self.mean else 1.0
        tail = scipy.special.stdtr(self.freedom, -abs(self.mean) / self.error)
        return float(min(1.0, 2 * tail * tries))

    def margin(self, tries: float = 1) -> float:
        """Return half the width of the interval, which holds 0 unless `p_value` is under LEVEL."""
        return float(-self.error * scipy.special.stdtrit(self.freedom, LEVEL / 2 / tries))

    def least_lead(self, tries: int = 1) -> float:
        """Return the margin for a question with one side: is the mean above 0?"""
        return self.margin(tries / 2)

    def widened(self, error: float) -> Estimate:
        """Add a standard error from another source, which the series does not show."""
        return Estimate(self.mean, float(np.hypot(self.error, error)), self.freedom)


@dataclass(frozen=True)
class Gap:
    """How far a score is behind the best. With too few batches, only its `size` is known."""

    size: float
    interval: tuple[float, float] | None = None
    p_value: float | None = None


def gaps_to_best(
    gaps: np.ndarray, luck: np.ndarray | None = None, each_alone: bool = False
) -> list[Gap]:
    """Judge how far each rival is behind a best one that was chosen from the same scores.

    If some are as good as the best, the chance that any of their gaps is called real is `LEVEL`.
    Any pair of them might have come out on top and at the bottom, so all pairs count as tries. The
    clearest gap is judged first, and a rival that is out no longer counts (Holm's steps).

    Parameters
    ----------
    gaps
        A row for each rival and a column for each batch, in time order.
    luck
        For each rival, a standard error that is the same in all batches, such as that of seeds.
    each_alone
        Hold the rate for each rival alone, which is enough for choosing one of them, and take none
        to hang together as another does.
    """
    rivals, batches = gaps.shape
    if batches < LEAST_BATCHES or not rivals:
        return [Gap(float(row.mean())) for row in gaps]
    estimates = _estimates(gaps, 0 if each_alone else MOST_POOLED)
    if luck is not None:
        estimates = [one.widened(error) for one, error in zip(estimates, luck)]
    estimates = _steadied(estimates, _tries(rivals, each_alone))
    judged = {}
    tries = highest = 0.0
    for out, index in enumerate(np.argsort([one.p_value() for one in estimates], kind="stable")):
        one = estimates[index]
        if highest < LEVEL:  # or the steps have ended, and the rest are judged as the last was
            tries = _tries(rivals - out, each_alone)
        highest = max(highest, one.p_value(tries))
        margin = one.margin(tries)
        judged[index] = Gap(one.mean, (one.mean - margin, one.mean + margin), highest)
    return [judged[index] for index in range(rivals)]


def mean_of_stretches(blocks: np.ndarray) -> Estimate:
    """Estimate the mean of stretches of a stream, each a row of its blocks' values in time order.

    What differs between the stretches is taken as given, and only what varies inside them as noise.
    """
    power = _power(blocks)
    totals = power.sum(axis=1)
    if not totals.any():
        return Estimate(float(blocks.mean()), 0.0, blocks.size)
    shares = totals / totals.sum()
    worth = 1 / np.sum(shares**2)  # a few noisy stretches can outweigh all others
    fit, variances = _fits(power.mean(axis=0, keepdims=True))
    capped = np.minimum(np.arange(len(CORRELATIONS)), np.abs(CORRELATIONS - MOST_INSIDE).argmin())
    variance = _averaged(worth * fit, variances[:, capped])[0] / blocks.size
    # The strength of the dependence is estimated too, which triples the variance of the variance.
    freedom = power.shape[1] * max(1.0, worth / 3)
    return Estimate(float(blocks.mean()), float(np.sqrt(variance)), freedom)


def shares_differ(counts: np.ndarray) -> float:
    """Return the p-value of the differences between such stretches in how their rows are binned.

    `counts` has the rows by stretch, block and bin. Pearson's statistic is held against the noise
    inside the stretches, which is gauged along each principal axis, since bins move together.
    """
    stretches, blocks, bins = counts.shape
    expected = counts.sum(axis=2, keepdims=True) * counts.sum(axis=(0, 1)) / counts.sum()
    residuals = (counts - expected) / np.sqrt(expected.clip(1e-12))
    means = residuals.mean(axis=1, keepdims=True)
    inside = (residuals - means).reshape(-1, bins)
    axes = np.linalg.eigh(inside.T @ inside)[1][:, 1:]  # the shares' sum cannot move
    noises = [mean_of_stretches(residuals @ axis) for axis in axes.T]
    # No axis is taken to be steadier than independent rows would make it.
    variances = np.array([max(1 / blocks, stretches * noise.error**2) for noise in noises])
    worth = variances.sum() ** 2 / np.sum(variances**2)
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [noise.freedom for noise in noises])
    ratio = np.sum(means**2) / (stretches - 1) / variances.sum()
    return float(scipy.special.fdtrc((stretches - 1) * worth, freedom, ratio))


def _tries(rivals: int, each_alone: bool) -> float:
    """Count the pairs that could give a false gap. A pair in one order only counts as half."""
    return max(1, rivals / 2) if each_alone else rivals * (rivals + 1) / 2


def _steadied(estimates: list[Estimate], tries: float) -> list[Estimate]:
    """Raise errors to the board's median where that narrows the interval.

    An error that may be small by luck needs a wide margin. The median has more degrees of freedom.
    """
    usual = float(np.median([one.error for one in estimates]))
    worth = min(MOST_POOLED, (len(estimates) + 1) / 2)
    raised = (Estimate(one.mean, max(one.error, usual), one.freedom * worth) for one in estimates)
    return [min(pair, key=lambda one: one.margin(tries)) for pair in zip(estimates, raised)]


def _estimates(series: np.ndarray, most_pooled: float) -> list[Estimate]:
    """Estimate each row's mean. The other rows help to tell how strongly it hangs together."""
    power = _power(series)
    varies = power.any(axis=1)
    variances = np.zeros(len(series))
    if varies.any():
        fit, given = _fits(power[varies])
        pooled = fit.mean(axis=0) * min(most_pooled, (len(fit) - 1) / 2)
        variances[varies] = _averaged(fit + pooled, given) / series.shape[1]
    means = series.mean(axis=1).tolist()
    return [Estimate(m, float(np.sqrt(v)), power.shape[1]) for m, v in zip(means, variances)]


def _power(series: np.ndarray) -> np.ndarray:
    """Split each row's variation into cosine waves, slowest first, which are nearly independent."""
    waves = scipy.fft.dct(series - series[:, :1], norm="ortho")
    return np.asarray(waves[:, 1:MOST_WAVES] ** 2)


def _fits(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By row and correlation, return the log likelihood, and length × variance of the mean."""
    count = power.shape[1]
    expected = _expected_power(count + 1)
    scale = power @ (1 / expected[:, 1:]).T / count
    fit = -0.5 * (np.log(expected[:, 1:]).sum(axis=1) + count * np.log(scale))
    return fit, scale * expected[:, 0]


def _averaged(fit: np.ndarray, variances: np.ndarray) -> np.ndarray:
    weights = scipy.special.softmax(fit + LOG_PRIOR, axis=1)
    return np.asarray((weights * variances).sum(axis=1))


@cache
def _expected_power(length: int) -> np.ndarray:
    """For each correlation, return the power of the mean and of each wave, at a variance of 1."""
    waves = scipy.fft.dct(np.eye(length), norm="ortho", axis=0)
    lags = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    return np.array([np.diag(waves @ rho**lags @ waves.T) for rho in CORRELATIONS])
