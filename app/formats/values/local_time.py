"""Wall-clock times to instants, through both clock changes."""

from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY, EPOCH, HOUR, MINUTE, Duration, Instant
from app.formats.batch import shown

NEAR = 2 * HOUR  # rows this close to a repeated hour show which way the rows run
_CLOCK_ERROR = 5 * MINUTE
_LIVE = 30 * MINUTE


class Offsets(NamedTuple):
    """Equal but at a clock change: `first` is larger in a repeated hour, smaller in a skipped."""

    first: np.ndarray
    second: np.ndarray


def check_timezone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadInput(f"{shown(name)} is no time zone. Use a name such as Europe/Rome.") from None


def offsets(wall: np.ndarray, timezone: str) -> Offsets:
    dates, date = np.unique(wall // DAY, return_inverse=True)
    starts = np.array([_offset(day * DAY, timezone, 0) for day in dates.tolist()], np.int64)
    ends = np.array([_offset(day * DAY + DAY, timezone, 1) for day in dates.tolist()], np.int64)
    first, second = starts[date], starts[date]
    changing = np.flatnonzero((starts != ends)[date])
    minutes, minute = np.unique(wall[changing] // MINUTE * MINUTE, return_inverse=True)
    for fold, found in enumerate((first, second)):
        found[changing] = np.array([_offset(m, timezone, fold) for m in minutes.tolist()])[minute]
    return Offsets(first, second)


def near_repeat(wall: np.ndarray, timezone: str) -> np.ndarray:
    return offsets(wall - NEAR, timezone).first > offsets(wall + NEAR, timezone).second


def settle(wall: np.ndarray, offset: Offsets, arrived: Instant) -> np.ndarray | None:
    """Which of one meter's rows in a repeated hour are its second pass; None if nothing tells.

    The rows are those near that hour, in the order sent. The answer has one item for each row
    inside it.
    """
    repeated = offset.first > offset.second
    inside, outside = wall[repeated], wall[~repeated]
    trend = np.sign(np.diff(outside)).sum() or np.sign(np.diff(wall)).sum()
    way = -1 if trend < 0 else 1
    steps = np.diff(inside[::way])
    places = np.arange(len(inside))
    if (steps < 0).sum() == 1:
        return (places > np.argmax(steps < 0))[::way]
    if (steps < 0).any():
        return None
    if len(steps) % 2 and not steps[::2].any() and steps[1::2].all():  # each time twice running
        return (places % 2 == 1)[::way]
    before, after = (outside < inside[0]).any(), (outside > inside[0]).any()
    if before != after:  # the rows end, or begin, inside the hour
        return np.full(len(inside), after)
    if after:
        return None
    later = inside - offset.second[repeated] <= arrived + _CLOCK_ERROR
    newest = (inside - np.where(later, offset.second[repeated], offset.first[repeated])).max()
    return later if arrived - newest < _LIVE else None


@lru_cache(maxsize=16_384)
def _offset(wall: int, timezone: str, fold: int) -> Duration:
    moment = (EPOCH + timedelta(milliseconds=wall)).replace(tzinfo=ZoneInfo(timezone), fold=fold)
    return (moment.utcoffset() or timedelta()) // timedelta(milliseconds=1)
