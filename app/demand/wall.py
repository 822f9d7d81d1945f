"""A zone's wall clock, for many instants at once."""

from bisect import bisect_left
from datetime import date, timedelta

import numpy as np

from app.demand.time import EPOCH, SECOND, SLOT, WEEK, Duration, Instant, moment_of, slot_of


def date_of(day: int) -> date:
    """`day` counts from 1970."""
    return EPOCH.date() + timedelta(int(day))


def wall_clock(instants: np.ndarray, timezone: str) -> np.ndarray:
    """What the zone's clock shows at those instants, as milliseconds since 1970."""

    def offset(instant: Instant) -> Duration:
        shift = moment_of(instant, timezone).utcoffset() or timedelta()
        return int(shift.total_seconds()) * SECOND

    def change_after(start: Instant) -> Instant:
        slots = range(start, start + WEEK + SLOT, SLOT)
        return slots[bisect_left(slots, True, key=lambda slot: offset(slot) != offset(start))]

    if not len(instants):
        return instants
    # Asking for each instant is slow: look once a week, and bisect where the clock has changed.
    weeks = range(slot_of(int(instants.min())), int(instants.max()) + 1, WEEK)
    wall = instants + offset(weeks[0])
    for week in weeks:
        before, after = offset(week), offset(week + WEEK)
        if before != after:
            wall[instants >= change_after(week)] += after - before
    return wall
