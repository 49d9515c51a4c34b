"""Correlations between lines of numbers, at every lag at once."""

from __future__ import annotations

import numpy as np

from .own_row import standardised

CLOSE = 0.7  # to the highest peak


def unit(lines: np.ndarray) -> np.ndarray:
    """Scale lines so that the product of two is their correlation."""
    lines = standardised(lines)
    return lines / (np.sqrt(np.einsum("ij,ij->i", lines, lines))[:, None] + 1e-12)


def best_share(residuals: np.ndarray, lines: np.ndarray) -> float:
    """Return the highest squared correlation between one of each."""
    return float(((unit(residuals) @ unit(lines).T) ** 2).max())


def innovations(signals: np.ndarray, follows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what is new in each row, going forward in time and going backward.

    For a running total that is the step from its neighbour, and for white noise the value itself.
    """
    centred = signals - signals.mean(axis=1, keepdims=True)
    old = centred[:, :-1] * follows[1:]
    new = centred[:, 1:] * follows[1:]
    forward = np.zeros_like(centred)
    backward = np.zeros_like(centred)
    for result, value, neighbour in ((forward[:, 1:], new, old), (backward[:, :-1], old, new)):
        spread = np.einsum("ij,ij->i", neighbour, neighbour, dtype=float) + 1e-12
        memory = np.einsum("ij,ij->i", value, neighbour, dtype=float) / spread
        result[:] = value - memory[:, None].astype(np.float32) * neighbour
    return unit(forward), unit(backward)


def surprises(lines: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Return what the three rows before cannot foresee, which is little in a smooth series."""
    centred = lines - lines.mean(axis=1, keepdims=True)
    steps = np.diff(centred, axis=1, prepend=centred[:, :1]) * follows
    last = np.roll(steps, 1, axis=1) * follows
    past = np.stack([centred * follows - steps, last, np.roll(last, 1, axis=1) * follows], axis=1)
    past /= np.sqrt(np.einsum("ijk,ijk->ij", past, past))[:, :, None] + 1e-12
    gram = past @ past.transpose(0, 2, 1) + 1e-6 * np.eye(3)
    weights = np.linalg.solve(gram, past @ steps[:, :, None]).astype(np.float32)
    return unit(steps - (weights.transpose(0, 2, 1) @ past)[:, 0])


def at_each_lag(line: np.ndarray, signals: np.ndarray, count: int) -> np.ndarray:
    """Return each signal's correlation with a line, so many rows later, for lags 1 to `count`."""
    size = 1 << (signals.shape[1] - 1).bit_length()
    products = np.fft.rfft(signals, size) * np.fft.rfft(line, size).conj()
    return np.fft.irfft(products, size)[:, 1 : count + 1]


def best_lags(
    residuals: np.ndarray, signals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each signal's highest squared correlation with any residual, and the lag of that.

    All lines are of `unit` size, and `weights` says how much each lag from 1 up counts in the
    choice. A signal is tried at one lag, and summed up to it, which is how the change of a
    wandering column shows.
    """
    size = 1 << (signals.shape[1] - 1).bit_length()
    count = len(weights)
    spectra = np.fft.rfft(signals, size)
    with_itself = np.fft.irfft(spectra * spectra.conj(), size)[:, :count]
    spread_of_sums = np.maximum(1, np.cumsum(2 * np.cumsum(with_itself, axis=1) - 1, axis=1))
    single = np.zeros((len(signals), count))
    summed = np.zeros((len(signals), count))
    for line in residuals:
        found = np.fft.irfft(spectra * np.fft.rfft(line, size).conj(), size)[:, 1 : count + 1]
        single = np.maximum(single, found**2 * weights)
        summed = np.maximum(summed, np.cumsum(found, axis=1) ** 2 / spread_of_sums * weights)
    highest = single.max(axis=1)
    # A difference repeats a peak one lag on, so the first lag that comes close is taken.
    first = np.argmax(single >= CLOSE * highest[:, None], axis=1)
    is_sum = CLOSE * summed.max(axis=1) > highest
    lags = np.where(is_sum, summed.argmax(axis=1), first)
    shares = np.where(is_sum, summed.max(axis=1), highest)
    return shares / np.maximum(weights[lags], 1e-9), lags + 1
