"""The three filters. Each takes one flow a slot, NaN where unknown, and marks the slots to drop."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from app.demand.time import DAY, HOUR, MINUTE, SLOT, SLOTS_A_DAY, WEEK, Duration

FAR = 6  # standard deviations
WINDOW = 2 * HOUR
SEASON = 5 * WEEK


def box(flow: np.ndarray) -> tuple[float, float]:
    """The middle nine tenths. Quartiles would leave a summer evening's peak outside the fences."""
    ordered = np.sort(flow[~np.isnan(flow)])
    if not len(ordered):
        return 0.0, 0.0
    tail = min(-(-len(ordered) // 20), (len(ordered) - 1) // 2)
    return float(ordered[tail]), float(ordered[-1 - tail])


def spikes(flow: np.ndarray, *, size: float, shorter_than: Duration | np.ndarray) -> np.ndarray:
    """Mark flows beyond a boxplot's fences, unless they last. `size` is the zone's usual peak."""
    if not size:
        return np.zeros(len(flow), bool)
    low, high = box(flow)
    whisker = max(2 * (high - low), size)
    beyond = (flow < low - whisker) | (flow > high + whisker)
    if beyond.any():
        known = ~np.isnan(flow)
        lengths = _run_lengths(beyond[known][1:] == beyond[known][:-1])
        lasted = np.zeros(len(flow), int)
        lasted[known] = np.repeat(lengths * SLOT, lengths)
        beyond &= (lasted < shorter_than) | (np.abs(flow) > 10 * size)
    return beyond


def flat_runs(flow: np.ndarray, *, longer_than: Duration | np.ndarray) -> np.ndarray:
    """Mark runs of one value, give or take a last digit, far longer than is the meter's habit.

    Gaps do not end a run: a dead meter also drops out.
    """
    flat, known = np.zeros(len(flow), bool), np.flatnonzero(~np.isnan(flow))
    values, (low, high) = flow[known], box(flow)
    if not len(known) or _is_on_or_off(values):
        return flat
    spread = max(high - low, abs(high) / 10, abs(low) / 10, 1e-9)
    lengths = _run_lengths(_steady(values, within=spread / 100))
    firsts = np.cumsum(lengths) - lengths
    levels = values[firsts]
    needed = np.broadcast_to(longer_than, flow.shape)[known[firsts]]
    stuck = (lengths * SLOT > needed) & (np.abs(levels) > spread / 100)

    # A coarse meter rests on its night flow, and a pump on its duty point, week after week.
    bands, weekly = np.round(levels / spread * 50), max(len(values) * SLOT // WEEK, 3)
    for band in np.unique(bands[stuck]):
        rests = np.sort(lengths[np.abs(bands - band) <= 1])
        if len(rests) >= weekly:
            stuck[(bands == band) & (lengths <= 3 * rests[-weekly])] = False
    flat[known] = np.repeat(stuck, lengths)
    return flat


def outliers(flow: np.ndarray, wall: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Mark brief departures from what like days nearby did at that time of day.

    `wall` counts slots on the wall clock from the first day's midnight. `kinds` labels each day.
    """
    marked = np.zeros(len(flow), bool)
    table = np.full((len(kinds), SLOTS_A_DAY), np.nan)
    table.ravel()[wall] = flow
    usual = _like_days(table, kinds)
    errors = flow - usual.ravel()[wall]
    known = np.flatnonzero(~np.isnan(errors))
    if not len(known):
        return marked
    errors, wall = errors[known], wall[known]
    sizes = np.abs(errors)

    windows = wall % SLOTS_A_DAY // (WINDOW // SLOT)
    seasons = wall * max(len(kinds) * DAY // SEASON, 1) // table.size
    least = max(map(abs, box(flow))) / 5
    far = np.flatnonzero(_far_from_normal(sizes, seasons * (DAY // WINDOW) + windows, least))
    far = far[sizes[far] > 4 * _surroundings(sizes, far, reach=3 * HOUR)]

    # What also happened a day or a week away is a habit, such as filling a pool.
    repeats = wall[far, None] + SLOTS_A_DAY * np.array([-7, -1, 1, 7])
    then = np.pad(table.ravel(), 7 * SLOTS_A_DAY, constant_values=np.nan)[repeats + 7 * SLOTS_A_DAY]
    habit = (np.abs(then - flow[known[far], None]) < sizes[far, None] / 2).any(axis=1)
    marked[known[far[~habit]]] = True
    return marked


def _like_days(table: np.ndarray, kinds: np.ndarray, reach: int = 3) -> np.ndarray:
    """For each day and slot, the median over the nearest other days of its kind."""
    usual = np.full(table.shape, np.nan)
    for kind in np.unique(kinds):
        days = np.flatnonzero((kinds == kind) & ~np.isnan(table).all(axis=1))
        width = min(2 * reach + 1, len(days))
        if width < 4:
            continue
        own = np.arange(len(days))[:, None]
        near = np.clip(own - reach, 0, len(days) - width) + np.arange(width - 1)
        others = table[days[near + (near >= own)]].transpose(0, 2, 1).copy()
        others.sort()
        count = (~np.isnan(others)).sum(axis=2, keepdims=True)
        middle = sum(np.take_along_axis(others, at // 2, 2) for at in (count - 1, count)) / 2
        usual[days] = np.where(count >= 3, middle, np.nan)[..., 0]
    return usual


def _far_from_normal(sizes: np.ndarray, windows: np.ndarray, least: float) -> np.ndarray:
    """Fit a normal to each window's errors, drop those far out, and fit again until none is."""
    total, count = np.bincount(windows, sizes), np.bincount(windows)
    far, suspects = np.zeros(len(sizes), bool), np.flatnonzero(sizes > least)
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


def _surroundings(sizes: np.ndarray, slots: np.ndarray, reach: Duration) -> np.ndarray:
    """How large the errors are around those slots: large, where a departure lasts."""
    half = reach // SLOT
    # What has gone on for the last ten minutes may be the start of a change: suppose it lasts.
    ahead = np.full(half, sizes[-10 * MINUTE // SLOT :].min())
    padded = np.concatenate([np.pad(sizes, (half, 0), "reflect"), ahead])
    return np.sort(sliding_window_view(padded, 2 * half + 1)[slots])[:, int(1.2 * half)]


def _steady(values: np.ndarray, *, within: float, during: Duration = HOUR) -> np.ndarray:
    """Whether each value and the next lie in a stretch that stays within that range."""
    links = during // SLOT - 1
    still = maximum_filter1d(values, links + 1) - minimum_filter1d(values, links + 1) <= within
    return maximum_filter1d(still, links)[1:]


def _is_on_or_off(values: np.ndarray) -> bool:
    """A fixed-speed pump: how long it runs says nothing of its meter."""
    sizes = np.abs(values)
    duty = np.median(sizes[sizes > sizes.mean() / 2]) if sizes.any() else 0
    off, on = np.mean(sizes <= duty / 100), np.mean(np.abs(sizes - duty) < duty / 10)
    return bool(off > 0.02 and off + on > 0.9)


def _run_lengths(joined: np.ndarray) -> np.ndarray:
    return np.diff(np.flatnonzero(np.concatenate([[True], ~joined, [True]])))
