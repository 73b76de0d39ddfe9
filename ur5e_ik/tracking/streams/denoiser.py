"""Chooses the best guess of a stream's timing, and filters out the noise that is left. A clean stream is untouched."""

from collections import deque

import numpy as np

from ur5e_ik.tracking.streams.imm_filter import ImmFilter
from ur5e_ik.tracking.streams.noise import NoiseEstimator
from ur5e_ik.tracking.streams.sender_clock import Intervals

# Standard deviations of one coordinate, as distances in m. Less is rounding, and more is no sensor's noise.
MIN_NOISE = 2e-5
MAX_NOISE = 5e-3
_BETTER_GUESS = 0.75  # another guess of the timing takes over if it leaves less than this fraction of the variance
# A sensor's noise is alike in all directions, which puts two thirds of it across the path. Bad timing puts none there.
_MIN_SIDEWAYS = 0.2
_PRIMING = 8  # the earlier samples that a filter is given when it starts
_MIN_EVIDENCE = 8  # products of the noise estimate


class Denoiser:
    """For vectors that are groups of `group_size` numbers. `scales` turn a number of each group into m.

    `noise` is the largest group's standard deviation, in m.
    """

    def __init__(self, first: np.ndarray, scales: tuple[float, ...], group_size: int) -> None:
        self.noise = 0.0
        self._squared_scales = np.square(scales)
        self._group_size = group_size
        self._estimator = NoiseEstimator(len(Intervals._fields), len(scales), group_size)
        self._estimator.add(Intervals(1.0, 1.0, 1.0), first)
        self._guess = 0  # the index of the one in use
        self._filters: list[ImmFilter | None] = [None] * len(scales)
        self._recent = deque([(0.0, first)], maxlen=_PRIMING)  # with the interval before each

    def add(self, intervals: Intervals, sample: np.ndarray) -> tuple[float, np.ndarray]:
        """The best guess of the interval before this sample, in s, and the sample without its noise."""
        self._estimator.add(intervals, sample)
        variances = self._choose_guess()
        if self._estimator.count < _MIN_EVIDENCE:
            variances = np.maximum(variances, self._early_variances(sample)).tolist()
        interval = intervals[self._guess]
        self.noise = min(max(variances) ** 0.5, MAX_NOISE)
        estimate = sample
        for group, variance in enumerate(variances):
            if variance < MIN_NOISE**2:
                self._filters[group] = None
                continue
            if estimate is sample:
                estimate = sample.copy()
            part = slice(group * self._group_size, (group + 1) * self._group_size)
            estimate[part] = self._filtered(group, part, sample, interval, min(variance, MAX_NOISE**2))
        self._recent.append((interval, sample))
        return interval, estimate

    def has_sensor_noise(self) -> bool:
        """Whether the stream has the noise of a sensor, so that no one of its samples is meant exactly."""
        sideways = self._estimator.sideways_variance(self._guess)
        is_even = sideways > _MIN_SIDEWAYS * self._estimator.variances[self._guess, 0]
        is_plausible = MIN_NOISE**2 < sideways * self._squared_scales[0] < MAX_NOISE**2
        return bool(self._estimator.count >= _MIN_EVIDENCE and is_even and is_plausible)

    def _choose_guess(self) -> list[float]:
        """Returns each group's variance by the chosen guess, in m^2."""
        totals = (self._estimator.roughness @ self._squared_scales).tolist()
        present = totals[self._guess]
        if present > MIN_NOISE**2 and min(totals) < _BETTER_GUESS * present:
            self._guess = totals.index(min(totals))
        return (self._estimator.variances[self._guess] * self._squared_scales).tolist()

    def _early_variances(self, sample: np.ndarray) -> np.ndarray:
        """Each group's, in m^2, from as few as three samples: only noise makes each step undo the one before."""
        steps = np.diff([*(earlier for _, earlier in self._recent), sample], axis=0)
        products = (steps[1:] * steps[:-1]).reshape(-1, len(self._filters), self._group_size)
        return -products.sum(axis=(0, 2)) / max(len(products) * self._group_size, 1) * self._squared_scales

    def _filtered(self, group: int, part: slice, sample: np.ndarray, interval: float, variance: float) -> np.ndarray:
        """One group's `part` of the sample. A new filter first catches up on the samples that showed the noise."""
        own_variance = variance / self._squared_scales[group]
        running = self._filters[group]
        if running is None:
            (_, first), *later = self._recent
            running = ImmFilter(first[part])
            for earlier_interval, earlier in later:
                running.update(earlier[part], earlier_interval, own_variance)
            self._filters[group] = running
        return running.update(sample[part], interval, own_variance)
