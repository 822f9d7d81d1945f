"""The iterated normal window: brief departures from what is usual at a time of day."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import medians, take
from app.core.calendar import DAY_CLASSES, HOLIDAY, Calendar
from app.core.time import DAY, HOUR, MINUTE, SLOT, SLOTS_A_DAY, WEEK, date_of, local_time
from app.metering.cleaning.extent import RECURRING_MARGIN, recurring_high, usual_peak

WINDOW, SEASON = 2 * HOUR, 5 * WEEK  # errors are pooled over this time of day and of year
NEIGHBOURS, FEWEST = 6, 3  # like days
FAR = 6  # standard deviations
LEAST_PART = 5  # an error under this part of the usual peak is never dropped
AROUND, STANDS_OUT = 3 * HOUR, 4  # a brief error is so many times those within this time of it
ONGOING = 10 * MINUTE  # what has gone on for this long at the end may be the start of a change


def outliers(
    flow: np.ndarray, step: np.ndarray, times: np.ndarray, calendar: Calendar
) -> np.ndarray:
    """Flag brief departures from the median of like days nearby, by iterated sigma clipping.

    `flow` (m3/h), `step` (ms), `times` and the result have shape (slots,).
    """
    local = local_time(times, calendar.timezone)
    first, last = int(local.min() // DAY), int(local.max() // DAY)
    day_types = calendar.day_types(date_of(first), last - first + 1)
    places = (local - first * DAY) // SLOT  # in the table
    table = np.full(len(day_types) * SLOTS_A_DAY, np.nan)
    table[places] = flow

    sizes = np.abs(flow - _like_days(table.reshape(len(day_types), -1), day_types).ravel()[places])
    flagged, known = np.zeros(len(flow), bool), np.flatnonzero(~np.isnan(sizes))
    if not len(known):
        return flagged
    least = max(usual_peak(flow) / LEAST_PART, recurring_high(sizes, step), _daily_error(sizes))
    sizes, places = sizes[known], places[known]

    far = np.flatnonzero(_far_from_normal(sizes, _windows(places, len(day_types)), beyond=least))
    brief = far[sizes[far] > STANDS_OUT * _surroundings(sizes, far)]
    routine = _repeated(table, places[brief], flow[known[brief]], within=sizes[brief] / 2)
    flagged[known[brief[~routine]]] = True
    return flagged


def _daily_error(sizes: np.ndarray) -> float:
    """A little over the error that comes on most days, as the click of a coarse counter does."""
    highs = np.fmax.reduceat(sizes, np.arange(0, len(sizes), SLOTS_A_DAY))
    return RECURRING_MARGIN * float(np.nanquantile(highs, 1 / 4))


def _like_days(table: np.ndarray, day_types: np.ndarray) -> np.ndarray:
    """For each day and slot, the median over the nearest other days of its class."""
    usual = np.full(table.shape, np.nan)
    # No other day says what is usual on a holiday.
    comparable = ~np.isnan(table).all(axis=1) & (day_types != HOLIDAY)
    for day_class in np.unique(DAY_CLASSES):
        days = np.flatnonzero((DAY_CLASSES[day_types] == day_class) & comparable)
        width = min(NEIGHBOURS, len(days) - 1)
        if width < FEWEST:
            continue
        own = np.arange(len(days))[:, None]
        near = np.clip(own - NEIGHBOURS // 2, 0, len(days) - 1 - width) + np.arange(width)
        others = table[days[near + (near >= own)]]  # by day, neighbour and slot
        enough = (~np.isnan(others)).sum(axis=1) >= FEWEST
        usual[days] = np.where(enough, medians(others)[:, 0], np.nan)
    return usual


def _windows(places: np.ndarray, days: int) -> np.ndarray:
    """Number each place's window. The days are cut into seasons of equal length."""
    season = places * max(days * DAY // SEASON, 1) // (days * SLOTS_A_DAY)
    return season * (DAY // WINDOW) + places % SLOTS_A_DAY // (WINDOW // SLOT)


def _far_from_normal(sizes: np.ndarray, windows: np.ndarray, *, beyond: float) -> np.ndarray:
    """Fit a normal to each window's errors, drop those far out, and fit again until none is."""
    total, count = np.bincount(windows, sizes), np.bincount(windows)
    far, suspects = np.zeros(len(sizes), bool), np.flatnonzero(sizes > beyond)
    while True:
        # From the mean size, since one wild error would inflate a mean square and hide in it.
        deviation = np.sqrt(np.pi / 2) * total / np.maximum(count, 1)
        out = sizes[suspects] > FAR * deviation[windows[suspects]]
        if not out.any():
            return far
        dropped, suspects = suspects[out], suspects[~out]
        far[dropped] = True
        total -= np.bincount(windows[dropped], sizes[dropped], len(total))
        count -= np.bincount(windows[dropped], minlength=len(total))


def _surroundings(sizes: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The error that two fifths of the time around those slots exceed: large, if it lasts."""
    half = AROUND // SLOT
    ahead = np.full(half, sizes[-ONGOING // SLOT :].min())  # suppose that it goes on
    padded = np.concatenate([np.pad(sizes, (half, 0), "reflect"), ahead])
    return np.sort(sliding_window_view(padded, 2 * half + 1)[slots])[:, 2 * half * 3 // 5]


def _repeated(
    table: np.ndarray, places: np.ndarray, flow: np.ndarray, *, within: np.ndarray
) -> np.ndarray:
    """What also happened a day or a week away is a routine, such as filling a pool."""
    week = WEEK // SLOT
    repeats = places[:, None] + [-week, -SLOTS_A_DAY, SLOTS_A_DAY, week]
    return (np.abs(take(table, repeats) - flow[:, None]) < within[:, None]).any(axis=1)
