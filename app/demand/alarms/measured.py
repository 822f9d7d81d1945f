"""A zone's flow as measured. Cleaning would hide a gross burst, and judges with hindsight."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.demand.arrays import take
from app.demand.grid import flow_and_step
from app.demand.record import Feed, Record
from app.demand.spans import spans
from app.demand.steps import REACH
from app.demand.time import SECOND, SLOT, Duration, Instant, Period, slot_of

JITTER = 5 * SECOND  # a reading this early still completes its slot


@dataclass(frozen=True)
class Measured:
    """By slot, in m3/h, NaN where unknown."""

    record: Record
    start: Instant
    meters: np.ndarray  # each one's share, by meter and slot
    flow: np.ndarray
    step: np.ndarray  # of the slowest meter

    @classmethod
    def of(cls, record: Record, start: Instant, end: Instant) -> Self:
        flows, steps = zip(*(flow_and_step(feed, start, end) for feed in record.feeds), strict=True)
        shares = np.array(flows) * [[feed.coefficient] for feed in record.feeds]
        return cls(record, start, shares, shares.sum(0), np.maximum.reduce(steps))

    @property
    def timezone(self) -> str:
        return self.record.calendar.timezone

    def slots(self, start: Instant, end: Instant) -> slice:
        return slice(*(max((time - self.start) // SLOT, 0) for time in (start, end)))

    def without(self, periods: list[Period]) -> Self:
        flow = self.flow.copy()
        for period in periods:
            flow[self.slots(*period)] = np.nan
        return replace(self, flow=flow)

    def means(self, edges: np.ndarray, step: Duration) -> np.ndarray:
        """The flow in the steps that begin at `edges`, unless the meters were slower than that."""
        slots = (edges[..., None] - self.start + np.arange(0, step, SLOT)) // SLOT
        return take(np.where(self.step <= step, self.flow, np.nan), slots).mean(-1)

    def decided(self, end: Instant) -> Instant:
        """The time of the reading that completed the flow up to `end`."""
        return max(_completing(feed, int(end)) for feed in self.record.feeds)


def settled(record: Record) -> Instant | None:
    """The end of the last slot that every meter has reported in full."""
    if not all(len(feed.times) for feed in record.feeds):
        return None
    # A meter that reports on change is as up to date as the newest word from any.
    front = max(int(feed.times[-1]) for feed in record.feeds)
    ends = [
        front if feed.meter.on_change else int(_ends(feed, len(feed.times))[1][-1])
        for feed in record.feeds
    ]
    return slot_of(min(ends) + JITTER)


def _completing(feed: Feed, end: Instant) -> Instant:
    if feed.meter.on_change:
        return end
    times, ends = _ends(feed, int(np.searchsorted(feed.times, end)) + 1)
    return int(times[min(int(np.searchsorted(ends, end - JITTER)), len(times) - 1)])


def _ends(feed: Feed, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The last few readings before row `stop`, and where the time that each stands for ends."""
    rows = slice(max(stop - 2 * REACH, 0), stop)
    times = feed.times[rows]
    ends = spans(replace(feed, times=times, values=feed.values[rows])).ends
    return times, ends if len(ends) == len(times) else times
