"""What the zones of a group say about a zone's residual.

A hot evening or a match's half time moves them all. Each neighbour's departure from its own daily
pattern, scaled to this zone, is what this zone's departure should be. So they need no forecast.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from app.core.arrays import ratio
from app.core.time import DAY, Duration, Instant
from app.detection.measured import MeasuredFlow

# Their flows in at least that period, always in the same order.
LoadNeighbours = Callable[[Instant, Instant], Sequence[MeasuredFlow]]


def no_neighbours(start: Instant, end: Instant) -> Sequence[MeasuredFlow]:
    return ()


def flows_at(neighbours: Sequence[MeasuredFlow], edges: np.ndarray, step: Duration) -> np.ndarray:
    """In m3/h, shape (neighbours, *edges.shape). NaN where one is missing, or slower."""
    return np.reshape(
        [one.means(edges, step) for one in neighbours], (len(neighbours), *edges.shape)
    )


def fingerprint(neighbours: Sequence[MeasuredFlow]) -> int:
    """It tells one set of neighbours from another, and fits in a 32-bit float."""
    meters = [series.meter.id for one in neighbours for series in one.data.meter_series]
    return crc32(repr([len(neighbours), meters]).encode()) % 2**24


class NeighbourFit(NamedTuple):
    """This zone's flow as estimated from each neighbour: its flow times `gain`, plus `offset`."""

    gain: np.ndarray  # shape (neighbours, 1); NaN for one of which too little is known
    offset: np.ndarray  # m3/h, shape (neighbours, steps of a day)

    @classmethod
    def fit(cls, own: np.ndarray, theirs: np.ndarray, least_days: int) -> Self:
        """Match the mean daily patterns of `own`, shape (days, steps), and of each of `theirs`."""
        both = ~np.isnan(own + theirs)
        days = both.sum(1)
        our_mean, their_mean = (ratio(np.where(both, x, 0).sum(1), days) for x in (own, theirs))
        gain = ratio(our_mean.sum(1, keepdims=True), their_mean.sum(1, keepdims=True), np.nan)
        gain[days.min(1) < least_days] = np.nan
        return cls(gain.astype(np.float32), (our_mean - gain * their_mean).astype(np.float32))

    def flows(self, theirs: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """From `theirs`, shape (neighbours, ...), at the times `elapsed` since a day's start."""
        steps = elapsed % DAY * self.offset.shape[1] // DAY
        return (
            self.gain.reshape(len(self.gain), *[1] * elapsed.ndim) * theirs + self.offset[:, steps]
        )
