"""Local times to instants, through both clock changes."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from app.core.time import DAY, HOUR, MINUTE, Instant, local_time

_NEAR = 2 * HOUR  # rows this close to a repeated hour show which way the rows run
_CLOCK_ERROR = 5 * MINUTE  # how far a sender's clock may be ahead
_LIVE = 30 * MINUTE  # the greatest age of a reading that counts as just taken
_SKIPPED = "does not exist in {}: the clocks skipped it"
_AMBIGUOUS = (
    "came twice in {}, and the order of the rows does not tell which is meant: "
    "send it with its UTC offset"
)


def to_utc(
    local: np.ndarray,
    meter: np.ndarray,
    timezone: str,
    arrived: Instant,
    is_resent: Callable[[np.ndarray, np.ndarray, np.ndarray], bool],
) -> tuple[np.ndarray, dict[int, str]]:
    """The instants of local times in the order sent, and by row the reason why some have none.

    `is_resent` takes rows of one meter in a repeated hour, and their instants in either pass.
    """
    first, second = _localize(local, timezone, first=True), _localize(local, timezone, first=False)
    instants, repeated = first.astype(np.int64), first < second
    faults = dict.fromkeys(np.flatnonzero(np.isnat(first)).tolist(), _SKIPPED.format(timezone))
    if not repeated.any():
        return instants, faults
    near = np.flatnonzero(near_repeated_hour(local, timezone))
    clock_change = pd.Series(local[near]).sort_values().diff().gt(DAY).cumsum().sort_index()
    for group in clock_change.groupby([clock_change, meter[near]]).indices.values():
        rows = near[group]
        if not len(inside := rows[repeated[rows]]):
            continue
        later = _second_pass(local[rows], instants[rows], second[rows].astype(np.int64), arrived)
        if later is None:
            faults |= dict.fromkeys(inside.tolist(), _AMBIGUOUS.format(timezone))
        elif not (later.all() and is_resent(inside, instants[inside], second[inside].astype(int))):
            instants[inside[later]] = second[inside[later]]
    return instants, faults


def near_repeated_hour(local: np.ndarray, timezone: str) -> np.ndarray:
    """Around such a local time, more time passes than the clock shows."""
    day, days = pd.factorize(local // DAY)
    # Localizing every row is slow, so first find the days close to a clock change.
    before, after = (days - 1) * DAY, (days + 2) * DAY
    near = (local_time(after, timezone) - local_time(before, timezone) < after - before)[day]
    start = _localize(local[near] - _NEAR, timezone, first=True)
    end = _localize(local[near] + _NEAR, timezone, first=False)
    near[near.nonzero()] = end - start > np.timedelta64(2 * _NEAR, "ms")
    return near


def _localize(local: np.ndarray, timezone: str, *, first: bool) -> np.ndarray:
    """UTC as datetime64, taking the first or second pass of a repeated hour. NaT if skipped."""
    times = pd.DatetimeIndex(local.view("M8[ms]"))
    aware = times.tz_localize(timezone, ambiguous=np.full(len(times), first), nonexistent="NaT")
    return aware.to_numpy("M8[ms]")


def _second_pass(
    local: np.ndarray, first: np.ndarray, second: np.ndarray, arrived: Instant
) -> np.ndarray | None:
    """Which of one meter's rows in a repeated hour are its second pass; None if nothing tells.

    The rows are those near that hour, in the order sent, with both instants that each may mean.
    The answer has one item for each row inside the hour.
    """
    repeated = first < second
    inside, outside = local[repeated], local[~repeated]
    trend = np.sign(np.diff(outside)).sum() or np.sign(np.diff(local)).sum()
    direction = -1 if trend < 0 else 1
    steps, places = np.diff(inside[::direction]), np.arange(len(inside))
    if (back := steps < 0).any():  # the clock is seen to go back, which it does only once
        return (places > back.argmax())[::direction] if back.sum() == 1 else None
    if len(steps) % 2 and not steps[::2].any() and steps[1::2].all():  # each time twice running
        return (places % 2 == 1)[::direction]
    if len(outside):  # the rows may end, or begin, inside the hour
        before, after = (outside < inside[0]).any(), (outside > inside[0]).any()
        return np.full(len(inside), after) if before != after else None
    # The clock does not go back among these rows, so the latest of them speaks for all.
    later = second.max() <= arrived + _CLOCK_ERROR
    age = arrived - (second if later else first).max()
    return np.full(len(inside), later) if age < _LIVE else None
