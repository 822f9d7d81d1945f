"""The forecast's error over the last minutes and hours, beside its error just before them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.time import MINUTE, Duration

WINDOWS = MINUTE * np.array([15, 30, 60, 120, 240])
PRIORS = MINUTE * np.array([15, 45, 120])  # they end where a window begins
GLITCH = 3.0  # jitters: how far one reading can stand out from its neighbours
LARGEST = 1e9  # m3/h: more would drown the digits of a running sum


@dataclass(frozen=True)
class Pace:
    """How finely a zone's meters tell its flow."""

    step: Duration
    smear: int  # how many steps one reading can touch

    @property
    def widths(self) -> np.ndarray:
        """The windows in steps. None rests on one reading."""
        return np.maximum(WINDOWS // self.step, self.smear + 1)


@dataclass(frozen=True)
class Contrast:
    """Mean errors over the windows that end at each step: by window, then by the errors' axes."""

    recent: np.ndarray  # NaN at a step that was not measured
    prior: np.ndarray  # just before the window, with a last axis for the PRIORS
    unseen: np.ndarray  # the share of the time just before the window that was not measured

    @classmethod
    def of(cls, errors: np.ndarray, jitter: np.ndarray, pace: Pace) -> Self:
        # The newest reading has no neighbour after it yet, so it is held to the two before.
        steady, filled = steadied(errors, jitter, pace), _filled(errors)
        before = _later(filled, pace.smear)
        newest = _held(filled, before, _later(before, pace.smear), jitter)
        amends = np.where(np.isnan(errors), np.nan, _sums(newest - steady, pace.smear))

        spans = np.maximum(PRIORS // pace.step, 1)
        priors = np.stack([_sums(steady, span) / span for span in spans])
        unseen = _sums(np.isnan(errors), spans[1]) / spans[1]
        return cls(
            np.stack([(_sums(steady, width) + amends) / width for width in pace.widths]),
            np.moveaxis(np.stack([_later(priors, width) for width in pace.widths]), 1, -1),
            np.stack([_later(unseen, width) for width in pace.widths]),
        )


def steadied(errors: np.ndarray, jitter: np.ndarray, pace: Pace) -> np.ndarray:
    """The errors with their glitches cut down. A median would also cut what cancels in a mean."""
    filled = _filled(errors)
    before, after = _later(filled, pace.smear), _later(filled[..., ::-1], pace.smear)[..., ::-1]
    return _held(filled, before, after, jitter)


def _held(values: np.ndarray, one: np.ndarray, other: np.ndarray, jitter: np.ndarray) -> np.ndarray:
    reach = GLITCH * jitter
    return np.clip(values, np.minimum(one, other) - reach, np.maximum(one, other) + reach)


def _filled(errors: np.ndarray) -> np.ndarray:
    """What was not measured counts as having been forecast well, which raises nothing."""
    return np.where(np.isnan(errors), 0, errors.clip(-LARGEST, LARGEST))


def _sums(values: np.ndarray, steps: int) -> np.ndarray:
    """Over that many steps, up to each."""
    total = np.cumsum(values, -1)
    return total - _later(total, steps)


def _later(values: np.ndarray, steps: int) -> np.ndarray:
    moved = np.zeros_like(values)
    moved[..., steps:] = values[..., :-steps]
    return moved
