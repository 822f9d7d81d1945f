"""A zone's readings as a few figures a day, so that years of them are quick to keep and to read.

They are worked out in fixed blocks of days. A day's figures therefore depend on the readings
alone, and not on when or in what order those came.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from app.core.arrays import take
from app.core.time import (
    DAY,
    HOUR,
    SLOT,
    Instant,
    Period,
    date_of,
    day_at,
    local_time,
    midnight,
    slot_of,
)
from app.detection.night_flow import Nights
from app.leakage.config import LeakageConfig
from app.leakage.gaps import filled
from app.metering.throughput import flow_in_supply, throughput_of
from app.metering.zone import Flag, metered
from app.metering.zone_data import ZoneData

FORMAT_VERSION = 3  # raise it when the same readings would give other figures, or other bytes
BLOCK = 182  # days
CONTEXT = 28 * DAY  # the readings on each side of a block that bear on it


class DailyFigures(NamedTuple):
    """Arrays with one value for each day from `first_day`, NaN where there is none."""

    first_day: int  # counted from 1970, on the zone's clock
    night_flow: np.ndarray  # m3/h
    mean_flow: np.ndarray
    measured_m3: np.ndarray
    measured_hours: np.ndarray
    estimated_m3: np.ndarray
    estimated_hours: np.ndarray

    @classmethod
    def of_blocks(cls, blocks: Mapping[int, bytes], first_day: int, end_day: int) -> Self:
        """Those days, from the stored blocks by their first days."""
        first = block_of(first_day)
        table = np.full((len(cls._fields) - 1, block_of(end_day) + BLOCK - first), np.nan)
        for day, block in blocks.items():
            if first <= day < end_day:
                numbers = np.frombuffer(block, "<f4").reshape(-1, BLOCK)
                table[:, day - first : day - first + BLOCK] = numbers
        return cls(first_day, *table[:, first_day - first : end_day - first])

    @property
    def days(self) -> np.ndarray:
        return self.first_day + np.arange(len(self.night_flow))

    @property
    def nights(self) -> Nights:
        return Nights(self.first_day, self.night_flow, self.mean_flow)


def block_of(day: int) -> int:
    """The first day of its block."""
    return day - day % BLOCK


def first_changed_block(since: Instant) -> int:
    """The first block that readings from `since` on can bear on, on any clock."""
    return block_of((since - CONTEXT) // DAY - 1)


def daily_blocks(
    load_period: Callable[[Instant, Instant], ZoneData],
    record: Period,
    timezone: str,
    config: LeakageConfig,
    since: Instant = 0,
) -> Iterator[tuple[int, bytes]]:
    """Each block's first day and figures, for the blocks that readings from `since` on bear on.

    `record` runs from the zone's first reading to its last. Only gaps within it are estimated.
    """
    first = max(block_of(day_at(record[0], timezone)), first_changed_block(since))
    for day in range(first, day_at(record[1] - 1, timezone) + 1, BLOCK):
        start = max(midnight(date_of(day), timezone) - CONTEXT, record[0])
        end = min(midnight(date_of(day + BLOCK), timezone) + CONTEXT, record[1])
        data = load_period(start - DAY, end + DAY)  # a reading may stand for the day next to it
        if start < end and any(len(series.times) for series in data.meter_series):
            yield day, _block(data, slot_of(start), end, day, config).astype("<f4").tobytes()


def _block(
    data: ZoneData, start: Instant, end: Instant, first_day: int, config: LeakageConfig
) -> np.ndarray:
    """The arrays of `DailyFigures`, shape (6, BLOCK)."""
    times, timezone = np.arange(start, end, SLOT), data.calendar.timezone
    found = metered(data, start, end)
    measured, flow = throughput_of(found), flow_in_supply(found)
    # The pattern within one boundary says nothing of the flow within another.
    edges = [0, *np.searchsorted(times, data.boundary_changes), len(times)]
    parts = [slice(*part) for part in pairwise(edges)]
    whole = np.concatenate([filled(times[at], flow[at], data.calendar, config) for at in parts])
    # The zone may have been shut. An estimate would then be water that never flowed.
    estimated = np.where(np.isnan(measured) & ~_in_zero_run(found.flag), whole, np.nan)

    days, nights = local_time(times, timezone) // DAY, Nights.of(start, flow, timezone)
    figures = [nights.minimum, nights.mean]
    for part in measured, estimated:
        for values in np.nan_to_num(part), ~np.isnan(part):
            figures.append(np.bincount(days - nights.first_day, values) * SLOT / HOUR)
    places = first_day - nights.first_day + np.arange(BLOCK)
    return np.array([take(figure, places) for figure in figures])


def _in_zero_run(flag: np.ndarray) -> np.ndarray:
    """The slots of a run at zero whose cause is unknown, and the gaps that touch it."""
    runs, _ = ndimage.label(np.isin(flag, [Flag.ZERO, Flag.GAP]))
    return np.isin(runs, runs[flag == Flag.ZERO])
