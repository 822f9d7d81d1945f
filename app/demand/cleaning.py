"""The three filters. Each takes one flow a slot, NaN where unknown, and marks the slots to drop.

`step` is the meter's step at each slot: twelve slots of an hourly meter are only one reading.
"""

import numpy as np

from app.demand.rests import rest_lengths, unusual
from app.demand.time import DAY, HOUR, MINUTE, SLOT, SLOTS_A_DAY, WEEK, Duration
from app.demand.windows import far_from_normal, like_days, surroundings

WINDOW = 2 * HOUR
SEASON = 5 * WEEK


def usual_peak(flow: np.ndarray) -> float:
    return max(map(abs, _box(flow)))


def spikes(flow: np.ndarray, step: np.ndarray, *, peak: float) -> np.ndarray:
    """Mark flows beyond a boxplot's fences, unless they last or recur. `peak` is the zone's."""
    low, high = _box(flow)
    whisker = max(2 * (high - low), peak) or np.inf
    marked = (flow < low - whisker) | (flow > high + whisker)
    if not marked.any():
        return marked
    known = ~np.isnan(flow)
    values, spacing = flow[known], np.maximum(step[marked], 15 * MINUTE) // SLOT
    around = np.abs(np.flatnonzero(marked[known]) + spacing * np.arange(-2, 3)[:, None])
    around = np.minimum(around, 2 * (len(values) - 1) - around).clip(0)  # mirrored at both ends
    beyond = flow[marked]
    brief = np.abs(beyond - np.median(values[around], axis=0)) > whisker / 2
    rare = (beyond > _habit(flow, step)) | (-beyond > _habit(-flow, step))
    marked[marked.copy()] = (brief & rare) | (np.abs(beyond) > 10 * peak)
    return marked


def flat_runs(flow: np.ndarray, *, longer_than: Duration | np.ndarray) -> np.ndarray:
    """Mark runs of one value, give or take a last digit, that are far longer than its usual rests.

    Gaps do not end a run: a dead meter also drops out.
    """
    flat, known = np.zeros(len(flow), bool), np.flatnonzero(~np.isnan(flow))
    values = flow[known]
    if not values.any() or _is_on_or_off(values):
        return flat
    # Of the changes alone, so that a stuck value does not set its own tolerance.
    low, high = _box(values[np.append(True, values[1:] != values[:-1])], tails=1 / 4)
    digit = max((high - low) / 50, abs(low + high) / 2000)
    needed = np.broadcast_to(longer_than, flow.shape)[known]
    # In a small zone a last digit is as large as a calm night's movement, so it must last longer.
    for within, patience in ((digit / 8, 1), (digit, 2.5)):
        lengths = rest_lengths(values, within=within)
        firsts = np.cumsum(lengths) - lengths
        levels = np.abs(values[firsts])
        suspect = (lengths * SLOT > patience * needed[firsts]) & (levels > digit)
        if suspect.any():
            flat[known] |= np.repeat(unusual(lengths, levels, suspect), lengths)
    return flat


def outliers(flow: np.ndarray, step: np.ndarray, wall: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Mark brief departures from what like days nearby did at that time of day.

    `wall` counts slots on the wall clock from the first day's midnight. `kinds` labels each day;
    one labelled -1 is like no other, and only bears witness to routines.
    """
    table = np.full(len(kinds) * SLOTS_A_DAY, np.nan)
    table[wall] = flow
    sizes = np.abs(flow - like_days(table.reshape(len(kinds), -1), kinds).ravel()[wall])
    marked, known = np.zeros(len(flow), bool), np.flatnonzero(~np.isnan(sizes))
    if not len(known):
        return marked
    least = max(usual_peak(flow) / 5, _habit(sizes, step))
    sizes, wall = sizes[known], wall[known]

    seasons = wall * max(len(kinds) * DAY // SEASON, 1) // len(table)
    windows = seasons * (DAY // WINDOW) + wall % SLOTS_A_DAY // (WINDOW // SLOT)
    far = np.flatnonzero(far_from_normal(sizes, windows, beyond=least))
    far = far[sizes[far] > 4 * surroundings(sizes, far, reach=3 * HOUR)]

    # What also happened a day or a week away is a routine, such as filling a pool.
    week = WEEK // SLOT
    repeats = wall[far, None] + [-week, -SLOTS_A_DAY, SLOTS_A_DAY, week]
    then = np.pad(table, week, constant_values=np.nan)[week + repeats]
    routine = (np.abs(then - flow[known[far], None]) < sizes[far, None] / 2).any(axis=1)
    marked[known[far[~routine]]] = True
    return marked


def _box(flow: np.ndarray, tails: float = 1 / 20) -> tuple[float, float]:
    """By default the middle nine tenths: quartiles would fence out a summer evening's peak."""
    ordered = np.sort(flow[~np.isnan(flow)])
    if not len(ordered):
        return 0.0, 0.0
    tail = min(int(len(ordered) * tails) + 1, (len(ordered) - 1) // 2)
    return float(ordered[tail]), float(ordered[-1 - tail])


def _habit(values: np.ndarray, step: np.ndarray) -> float:
    """A little over the height that is held for several readings on one day in five.

    An estate's tank fills at three times the usual peak, at no set hour, and that is demand.
    """
    later = np.minimum(np.arange(len(values)) + step // SLOT + 1, len(values) - 1)
    held = np.minimum(values, values[later])[:-1]
    highs = np.fmax.reduceat(held, np.arange(0, len(held), SLOTS_A_DAY))
    highs = np.sort(highs[~np.isnan(highs)])
    days = max(len(highs) // 5, 3)
    return 1.25 * max(float(highs[-days]), 0) if len(highs) >= days else 0


def _is_on_or_off(values: np.ndarray) -> bool:
    """A fixed-speed pump: how long it runs says nothing of its meter."""
    running = values[values != 0]
    if len(running) > 0.98 * len(values):
        return False
    low, high = _box(running, tails=1 / 10)
    return high - low < abs(high + low) / 10
