"""The reference forecast that a day's flow is compared with.

It rests on the readings up to some hours before its day, so no event can creep into the forecast
that it is measured against.
"""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.core.time import DAY, HOUR, MINUTE, SLOT, Instant, local_time, moment_of
from app.detection.flow.neighbours import NeighbourFit, fingerprint, flows_at
from app.detection.flow.residuals import PRIOR_SPANS, WINDOWS, Resolution
from app.detection.flow.scale import ResidualScale
from app.detection.measured import MeasuredFlow

FORMAT_VERSION = 3  # of `ReferenceForecast.to_bytes`
LEAD = int(WINDOWS[-1] + PRIOR_SPANS[-1])  # from the origin to the day: it fills the first windows
LENGTH = 2 * DAY  # from the day's start: an event of its last minute needs a day of baseline


@dataclass(frozen=True)
class ReferenceForecast:
    day: Instant
    made: Instant  # the flow had been checked up to here
    resolution: Resolution
    level: float  # m3/h in the week before the origin, by which a rewritten past is noticed
    expected: np.ndarray  # m3/h by step, from the origin on
    # A day that was forecast only for its residuals has none of these.
    scale: ResidualScale | None = None
    neighbour_fit: NeighbourFit | None = None
    neighbours: int = 0  # the fingerprint of those that the fit is to
    surplus: float = 0.0  # the share of its day's forecast that is over the last weeks' median day

    @cached_property
    def edges(self) -> np.ndarray:
        """When each step begins."""
        return np.arange(self.day - LEAD, self.day + LENGTH, self.resolution.step)

    def steps(self, start: Instant, end: Instant) -> slice:
        """Those that end after `start`, up to `end`."""
        origin = self.day - LEAD
        return slice(*(max(time - origin, 0) // self.resolution.step for time in (start, end)))

    def residuals(self, measured: MeasuredFlow) -> np.ndarray:
        """Measured less expected flow in m3/h, by step. NaN where none was measured."""
        return measured.means(self.edges, self.resolution.step) - self.expected

    def neighbour_residuals(self, neighbours: Sequence[MeasuredFlow]) -> np.ndarray:
        """The residuals as estimated from each neighbour, shape (neighbours, steps)."""
        if not self.neighbour_fit or self.neighbours != fingerprint(neighbours):
            return np.empty((0, len(self.edges)))
        theirs = flows_at(neighbours, self.edges, self.resolution.step)
        return self.neighbour_fit.flows(theirs, self.edges - self.day) - self.expected

    def scale_at(self, edges: np.ndarray, timezone: str) -> ResidualScale:
        """The scale at the steps that begin at `edges`."""
        assert self.scale
        return self.scale.at(local_time(edges + self.resolution.step // 2, timezone))

    def to_bytes(self) -> bytes:
        """As 32-bit floats: seven single figures, the forecast, the fit and the scale."""
        fit = np.hstack(self.neighbour_fit) if self.neighbour_fit else np.empty(0)
        scale = self.scale.to_array() if self.scale else np.empty(0)
        counts = (self.made - self.day) // SLOT, *self.resolution, len(fit), self.neighbours
        parts = np.array([*counts, self.level, self.surplus]), self.expected, fit, scale
        return np.concatenate(parts, axis=None, dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, day: Instant, stored: bytes) -> Self:
        numbers = np.frombuffer(stored, "<f4")
        slots, step, steps_per_reading, rows, neighbours = map(int, numbers[:5])
        lengths = [7, (LEAD + LENGTH) // step, rows * (1 + DAY // step)]
        _, expected, fit, scale = np.split(numbers, np.cumsum(lengths))
        resolution = Resolution(step, steps_per_reading)
        common = day, day + SLOT * slots, resolution, float(numbers[5]), expected
        if not len(scale):
            return cls(*common)
        gain, offset = np.hsplit(fit.reshape(rows, 1 + DAY // step), [1])
        fitted = ResidualScale.from_array(resolution, scale), NeighbourFit(gain, offset)
        return cls(*common, *fitted, neighbours, float(numbers[6]))


References = MutableMapping[Instant, ReferenceForecast]  # by day


def day_of(instant: Instant, timezone: str) -> Instant:
    """Days are those of UTC, so of one length, moved to begin on a whole hour of the zone."""
    phase = (instant // MINUTE - moment_of(instant, timezone).minute) * MINUTE % HOUR
    return instant - (instant - phase) % DAY
