"""What a day's flows are held against: a forecast, and how wrong such forecasts usually are."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.time import DAY, HOUR, Instant, local_time
from app.detection.measured import Measured
from app.detection.scale import Scale
from app.detection.window_residuals import PRIORS, WINDOWS, Pace

LEAD = int(WINDOWS[-1] + PRIORS[-1])  # from the forecast's origin to its day
REACH = 2 * DAY  # from the day's start: an event of its last minute is followed for a day


@dataclass(frozen=True)
class ReferenceForecast:
    day: Instant
    pace: Pace
    level: float  # the mean flow of the week before, by which a rewritten past is noticed
    expected: np.ndarray  # by step, from the origin on
    scale: Scale | None = None  # a day that was forecast only to learn its errors has none

    @property
    def edges(self) -> np.ndarray:
        """When each step begins."""
        return np.arange(self.day - LEAD, self.day + REACH, self.pace.step)

    def steps(self, start: Instant, end: Instant) -> slice:
        """Those that end after `start`, up to `end`."""
        return slice(*(max(time - self.day + LEAD, 0) // self.pace.step for time in (start, end)))

    def errors(self, measured: Measured) -> np.ndarray:
        return measured.means(self.edges, self.pace.step) - self.expected

    def to_bytes(self) -> bytes:
        """As 32-bit floats: step, smear and level, then the forecast, then the scale if any."""
        head = [self.pace.step, self.pace.smear, self.level]
        scale = self.scale.numbers() if self.scale else np.empty(0)
        return np.concatenate([head, self.expected, scale], dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, day: Instant, stored: bytes) -> Self:
        numbers = np.frombuffer(stored, "<f4")
        step, smear, level = numbers[:3].tolist()
        end = 3 + (LEAD + REACH) // int(step)
        scale = Scale.from_numbers(numbers[end:]) if end < len(numbers) else None
        return cls(day, Pace(int(step), int(smear)), level, numbers[3:end], scale)


def day_of(instant: Instant, timezone: str) -> Instant:
    """Days are those of UTC, so of one length, moved to begin on a whole hour of the zone."""
    phase = -int(local_time(np.array([instant]), timezone)[0] - instant) % HOUR
    return instant - (instant - phase) % DAY
