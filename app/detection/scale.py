"""How wrong a zone's forecasts usually are, learned from the errors of its last weeks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.arrays import ratio
from app.core.time import DAY, HOUR
from app.detection.window_residuals import PRIORS, WINDOWS, Contrast, Pace

# In usual sizes of the error. A short window has more chances in a day.
THRESHOLDS = np.array([4.4, 4.3, 4.2, 4.15, 4.1])
HABIT, FEWEST_FOR_HABIT = 0.3, 5  # what is reached on this share and number of days is no event
OVER_HABIT = 1.3
HALF_LIFE = 7  # days
FEWEST_DAYS = 0.5  # of errors
EVENT = 6  # median errors: what is larger tells nothing of ordinary ones
MEAN_TO_DEVIATION = 1.25  # as of a normal distribution
ONE_HOUR = WINDOWS.tolist().index(HOUR)


@dataclass(frozen=True)
class Scale:
    """The sizes are standard deviations in m3/h, by hour of the wall clock."""

    weights: np.ndarray  # how much of each prior error lasts through each window
    thresholds: np.ndarray  # for low and for high flow, by window
    noise: np.ndarray  # what the weights leave unexplained, by window
    jitter: np.ndarray  # what changes from one reading to the next
    drift: np.ndarray  # the plain error of an hour

    @classmethod
    def learned(
        cls, errors: np.ndarray, local: np.ndarray, pace: Pace, least: float
    ) -> Self | None:
        """`errors` has a row a day, oldest first, which ends with that day. None if too few."""
        known = ~np.isnan(errors)
        known[:, : -DAY // pace.step] = False
        days = known.sum() * pace.step / DAY
        if days < FEWEST_DAYS:
            return None
        hours, ages = local[known] % DAY // HOUR, len(errors) - np.nonzero(known)[0]
        recency = 0.5 ** (ages / HALF_LIFE)

        def usual(values: np.ndarray) -> np.ndarray:
            caution = 1 + 1 / days  # few days tell little
            return np.maximum(caution * _deviations(values, hours, recency), least)

        change = errors - np.roll(errors, pace.smear, -1)
        jitter = usual(np.nan_to_num(change[known]) / np.sqrt(2))
        contrast = Contrast.of(errors, _between_hours(jitter, local), pace)
        recent, prior = contrast.recent[:, known], contrast.prior[:, known]
        weights = _lasting(recent, prior, least)
        left = recent - (prior @ weights[..., None])[..., 0]
        noise = np.array([usual(window) for window in left])
        thresholds = _thresholds(left / noise[:, hours], ages)
        scale = cls(weights, thresholds, noise, jitter, usual(recent[ONE_HOUR]))
        return cls.from_numbers(scale.numbers())  # as it will be stored

    @classmethod
    def from_numbers(cls, numbers: np.ndarray) -> Self:
        weights, thresholds, sizes = np.split(numbers, len(WINDOWS) * np.cumsum([len(PRIORS), 2]))
        *noise, jitter, drift = sizes.reshape(-1, 24)
        by_window = weights.reshape(len(WINDOWS), -1), thresholds.reshape(2, -1), np.array(noise)
        return cls(*by_window, jitter, drift)

    def numbers(self) -> np.ndarray:
        return np.concatenate(list(vars(self).values()), axis=None, dtype=np.float32)

    def at(self, local: np.ndarray) -> Self:
        """The sizes at those times of the wall clock."""
        sizes = _between_hours(np.vstack([self.noise, self.jitter, self.drift]), local)
        return replace(self, noise=sizes[:-2], jitter=sizes[-2], drift=sizes[-1])


def _lasting(recent: np.ndarray, prior: np.ndarray, least: float) -> np.ndarray:
    """Ridge regression for each window, without the steps of past events."""
    far = EVENT * np.median(np.abs(recent[0])) + least
    calm = prior * ((np.abs(recent) < far) & (np.abs(prior) < far).all(-1))[..., None]
    across, ridge = calm.transpose(0, 2, 1), far**2 * np.eye(len(PRIORS))
    return np.linalg.solve(across @ calm + ridge, across @ recent[..., None])[..., 0]


def _thresholds(scores: np.ndarray, ages: np.ndarray) -> np.ndarray:
    """Higher where the flow often jumps, as it does when a tank fills at no set hour."""
    firsts = np.flatnonzero(np.diff(ages, prepend=0))  # of each day
    peaks = np.sort(np.maximum.reduceat([-scores, scores], firsts, axis=-1))  # side, window, day
    often = max(round(HABIT * len(firsts)), FEWEST_FOR_HABIT)
    habit = peaks[..., -often] if often <= len(firsts) else 0 * peaks[..., 0]
    return np.maximum(THRESHOLDS, OVER_HABIT * habit)


def _deviations(errors: np.ndarray, hours: np.ndarray, recency: np.ndarray) -> np.ndarray:
    """For each hour with the two beside it. Capped, so that past events count for little."""
    sizes = np.abs(errors)
    sizes = np.minimum(sizes, 2 * np.quantile(sizes, 0.9))
    sums = np.array([np.bincount(hours, recency * sizes, 24), np.bincount(hours, recency, 24)])
    total, count = sums + np.roll(sums, 1, -1) + np.roll(sums, -1, -1)
    return MEAN_TO_DEVIATION * ratio(total, count, 2 * sizes.mean())


def _between_hours(hourly: np.ndarray, local: np.ndarray) -> np.ndarray:
    hour, along = np.divmod(local - HOUR // 2, HOUR)
    here, there = hourly[..., hour % 24], hourly[..., (hour + 1) % 24]
    return here + (there - here) * (along / HOUR)
