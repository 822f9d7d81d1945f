"""How wrong a zone's forecasts usually are, learned from the errors of its last weeks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.demand.alarms.contrast import PRIORS, WINDOWS, Contrast, Pace
from app.demand.days import ratio
from app.demand.time import DAY, HOUR

HALF_LIFE = 7  # days: of an error's say
FEWEST_DAYS = 0.5
EVENT = 6  # median errors: what is larger tells nothing of ordinary ones
MEAN_TO_DEVIATION = 1.25  # as of a normal distribution
ONE_HOUR = WINDOWS.tolist().index(HOUR)


@dataclass(frozen=True)
class Scale:
    """The sizes are standard deviations in m3/h, by hour of the wall clock."""

    weights: np.ndarray  # how much of each prior error lasts through each window
    noise: np.ndarray  # what those leave unexplained, by window
    jitter: np.ndarray  # what changes from one reading to the next
    drift: np.ndarray  # the plain error of an hour

    @classmethod
    def learned(cls, errors: np.ndarray, wall: np.ndarray, pace: Pace, least: float) -> Self | None:
        """`errors` has a row a day, oldest first, which ends with that day. None if too few."""
        known = ~np.isnan(errors)
        known[:, : -DAY // pace.step] = False
        days = known.sum() * pace.step / DAY
        if days < FEWEST_DAYS:
            return None
        hours, ages = wall[known] % DAY // HOUR, len(errors) - np.nonzero(known)[0]
        say = 0.5 ** (ages / HALF_LIFE)

        def usual(values: np.ndarray) -> np.ndarray:
            caution = 1 + 1 / days  # few days tell little
            return np.maximum(caution * _deviations(values, hours, say), least)

        change = errors - np.roll(errors, pace.smear, -1)
        jitter = usual(np.nan_to_num(change[known]) / np.sqrt(2))
        contrast = Contrast.of(errors, _between_hours(jitter, wall), pace)
        recent, prior = contrast.recent[:, known], contrast.prior[:, known]
        weights = _lasting(recent, prior, least)
        left = recent - (prior @ weights[..., None])[..., 0]
        sizes = [*map(usual, left), jitter, usual(recent[ONE_HOUR])]
        return cls.of(np.concatenate([weights.ravel(), *sizes], dtype=np.float32))

    @classmethod
    def of(cls, numbers: np.ndarray) -> Self:
        count = len(WINDOWS) * len(PRIORS)
        sizes = numbers[count:].reshape(-1, 24)
        return cls(numbers[:count].reshape(len(WINDOWS), -1), sizes[:-2], *sizes[-2:])

    def numbers(self) -> np.ndarray:
        return np.concatenate([self.weights, self.noise, self.jitter, self.drift], axis=None)

    def at(self, wall: np.ndarray) -> "Scale":
        """The sizes at those times of the wall clock."""
        sizes = _between_hours(np.vstack([self.noise, self.jitter, self.drift]), wall)
        return Scale(self.weights, sizes[:-2], *sizes[-2:])


def _lasting(recent: np.ndarray, prior: np.ndarray, least: float) -> np.ndarray:
    """Ridge regression for each window, without the steps of past events."""
    far = EVENT * np.median(np.abs(recent[0])) + least
    calm = prior * ((np.abs(recent) < far) & (np.abs(prior) < far).all(-1))[..., None]
    across, ridge = calm.transpose(0, 2, 1), far**2 * np.eye(len(PRIORS))
    return np.linalg.solve(across @ calm + ridge, across @ recent[..., None])[..., 0]


def _deviations(errors: np.ndarray, hours: np.ndarray, say: np.ndarray) -> np.ndarray:
    """For each hour with the two beside it. Capped, so that past events count for little."""
    sizes = np.abs(errors)
    sizes = np.minimum(sizes, 2 * np.quantile(sizes, 0.9))
    sums = np.array([np.bincount(hours, say * sizes, 24), np.bincount(hours, say, 24)])
    total, count = sums + np.roll(sums, 1, -1) + np.roll(sums, -1, -1)
    return MEAN_TO_DEVIATION * ratio(total, count, 2 * sizes.mean())


def _between_hours(hourly: np.ndarray, wall: np.ndarray) -> np.ndarray:
    hour, along = np.divmod(wall - HOUR // 2, HOUR)
    here, there = hourly[..., hour % 24], hourly[..., (hour + 1) % 24]
    return here + (there - here) * (along / HOUR)
