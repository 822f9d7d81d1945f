"""A reservoir as a mass balance: its storage changes by the inflow less the demand."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from app.core.arrays import medians
from app.core.time import HOUR, SLOT
from app.supply.config import DEFAULTS, STEP, STEP_HOURS, STEPS, SupplyConfig


@dataclass(frozen=True)
class Outflow:
    """What is forecast to leave a reservoir.

    Attributes:
        flow: Expected in each step, in m3/h, shape (steps,).
        below, above: How far p10 and p90 of the volume summed from the start lie from the
            expected one, in m3, at the end of each step.
        surge: The m3 that a sudden draw may take in an hour. It is too rare to show in p90.
    """

    flow: np.ndarray
    below: np.ndarray
    above: np.ndarray
    surge: float = 0.0

    @classmethod
    def of(cls, cumulative_volume: np.ndarray, late_slots: int = 0) -> "Outflow":
        """From a forecast's p10, expected and p90 volumes, shape (3, slots).

        A forecast that begins `late_slots` into the first step is extended back to its start.
        """
        # A quantile of the volume so far can fall only by what reverse flow brings back.
        returned = np.diff(cumulative_volume[1], prepend=0).clip(max=0).cumsum()
        volume = np.maximum.accumulate(cumulative_volume - returned, axis=1) + returned
        elapsed = volume[1, 0] * np.arange(late_slots + 1)
        summed = np.hstack([np.tile(elapsed, (3, 1)), elapsed[-1] + volume])
        p10, expected, p90 = summed[:, :: STEP // SLOT][:, : STEPS + 1]
        return cls(np.diff(expected) / STEP_HOURS, (expected - p10)[1:], (p90 - expected)[1:])

    def __add__(self, other: "Outflow") -> "Outflow":
        below, above = self.below + other.below, self.above + other.above
        return Outflow(self.flow + other.flow, below, above, max(self.surge, other.surge))


def surge(past: np.ndarray, config: SupplyConfig = DEFAULTS) -> float:
    """A high quantile of how far an hour's volume has jumped, beyond the usual for its time of day.

    `past` holds the measured flow in each slot of some whole days, and NaN where it is unknown.
    """
    hourly = past.reshape(-1, HOUR // SLOT).mean(axis=1)
    rises = np.diff(hourly, prepend=np.nan).reshape(-1, 24).T
    jumps = (rises - medians(rises))[~np.isnan(rises)]
    return float(np.quantile(jumps, config.surge_quantile)) if len(jumps) else 0.0


class Bounds(NamedTuple):
    """Where a plan should keep the storage, in m3. Arrays hold for the end of each step."""

    high_demand: np.ndarray  # the part of the reserve that p90 would take
    reserve: np.ndarray
    ceiling: float
    capacity: float
    final: float


@dataclass(frozen=True)
class Reservoir:
    area: float  # m2
    min_level: float  # m
    max_level: float
    level: float  # at the plan's start

    @property
    def capacity(self) -> float:
        return self.area * (self.max_level - self.min_level)

    @property
    def storage(self) -> float:
        return self.area * (self.level - self.min_level)

    def after(self, storage: float, net_inflow: float) -> float:
        """The storage one step later. The inflow is cut off when the reservoir is full."""
        return min(storage + net_inflow * STEP_HOURS, max(storage, self.capacity))

    def storages(self, net_inflow: np.ndarray) -> np.ndarray:
        """The storage at the start and after each step. It is negative under the minimum."""
        return np.array(list(accumulate(net_inflow.tolist(), self.after, initial=self.storage)))

    def levels(self, storages: np.ndarray) -> np.ndarray:
        """In m. A level stops at the floor, where the gauge reads zero."""
        return np.maximum(self.min_level + storages / self.area, min(0, self.min_level, self.level))

    def hours_left(self, net_inflow: np.ndarray) -> float | None:
        """Until the level falls under the minimum, if it does within these steps."""
        storages = self.storages(net_inflow)
        under = np.flatnonzero(storages < -1e-6 * self.capacity)
        if not len(under):
            return None
        if not (step := int(under[0])):
            return 0.0
        before, after = storages[step - 1 : step + 1]
        return STEP_HOURS * (step - 1 + float(max(before, 0) / (before - after)))

    def bounds(self, outflow: Outflow, config: SupplyConfig, *, steady: bool) -> Bounds:
        """The reserve covers p90 of demand, more than that over the next hours, and a surge."""
        capacity, above, soon = self.capacity, outflow.above, config.reaction_steps - 1
        reserve = np.maximum(above, config.reserve_factor * above[soon])
        least = np.clip(
            outflow.surge, config.least_reserve * capacity, config.most_surge * capacity
        )
        reserve = reserve.clip(least, config.most_reserve * capacity)
        headroom = config.headroom_factor * outflow.below[soon]
        ceiling = capacity - min(headroom, config.most_headroom * capacity)
        refilled = max(self.storage, 0) + config.most_refill_hours * outflow.flow.mean()
        final = capacity * (config.steady_final_storage if steady else config.final_storage)
        return Bounds(np.minimum(above, reserve), reserve, ceiling, capacity, min(final, refilled))
