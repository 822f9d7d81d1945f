"""The usual shape of each kind of day, remembered over months in a few running sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.arrays import ratio
from app.core.calendar import DAY_CLASSES, DAY_TYPES, HOLIDAY, SATURDAY, SUNDAY
from app.core.time import MINUTE, Duration
from app.forecasting.days import Days
from app.forecasting.smoothing import middle, smooth, standing_out

HALF_LIFE = 30  # days
FURTHEST = 5  # how far a flow may pull the shape, in its day's median misses
MOVED = 4  # mean misses, beyond which two weeks that agree replace the shape
# How much a day counts towards the shape of another, against 1 for a day of the same kind.
UNLIKE, WITHIN_WEEKEND, HOLIDAY_FOR_SUNDAY = 0.01, 0.15, 0.5


def _likeness(*, extra_for_same_role: float) -> np.ndarray:
    """How much a day of each role (columns) counts towards the shape of each role (rows)."""
    table = np.where(DAY_CLASSES[:, None] == DAY_CLASSES, 1.0, UNLIKE)
    table[SATURDAY, SUNDAY:] = table[SUNDAY:, SATURDAY] = WITHIN_WEEKEND
    table[SUNDAY, HOLIDAY] = HOLIDAY_FOR_SUNDAY
    return table + extra_for_same_role * np.eye(DAY_TYPES)


POOLS = np.stack(
    [
        _likeness(extra_for_same_role=1),  # days of the same kind
        _likeness(extra_for_same_role=30),  # above all the same weekday
        np.ones((DAY_TYPES, DAY_TYPES)),  # all days alike
    ]
)
# The first is the usual shape. The last two are that one again, unsmoothed and much smoothed.
OPINIONS = "usual", "weekday", "any day's", "sharp", "smooth"


@dataclass(frozen=True)
class Memory:
    """Fading sums, by role and step, over the days before `day` (counted from 1970)."""

    day: int
    flow: np.ndarray
    level: np.ndarray  # the zone's level at the times when those flows were measured
    last_level: float

    @classmethod
    def blank(cls, steps: int) -> Self:
        return cls(0, np.zeros((DAY_TYPES, steps)), np.zeros((DAY_TYPES, steps)), 0.0)


def shapes_on(
    memory: Memory, days: Days, mornings: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Memory]:
    """The shapes and the last level as known on those mornings, and the last morning's memory.

    Shapes are by morning, opinion, role and step. A day's flows are its shape times its level.
    """
    known = ~np.isnan(days.flow)
    levels = _weekly_level(np.where(known, days.flow, 0), known)
    sums, last_level = np.stack([memory.flow, memory.level]), memory.last_level
    daily_sums, last_levels = [], []
    for day in range(mornings[-1] + 1):
        daily_sums.append(sums.astype(np.float32))
        last_levels.append(last_level)
        if memory.day <= days.first + day and day < mornings[-1] and known[day].any():
            last_level = float(levels[day])
            _remember(sums, days, day, last_level)
    memory = Memory(max(memory.day, days.first + int(mornings[-1])), sums[0], sums[1], last_level)
    shapes = _shapes(np.array([daily_sums[day] for day in mornings]), days.step)
    return shapes, np.array(last_levels, np.float32)[mornings], memory


def _remember(sums: np.ndarray, days: Days, day: int, level: float) -> None:
    """Fade the sums of flow and of level, and add that day to them."""
    role, known = days.roles[day], ~np.isnan(days.flow[day])
    if day >= 7 and days.roles[day - 7] == role and level > 0:
        sums[0, role] += _moved(days.flow[[day, day - 7]], level, *sums[:, role])
    earlier = days.flow[[day - back for back in (1, 7) if back <= day]]
    tamed = _tamed(days.flow[day], earlier, level, *POOLS[0, role] @ sums)
    sums *= 0.5 ** (1 / HALF_LIFE)
    sums[:, role] += np.where(known, tamed, 0), level * known


def _shapes(sums: np.ndarray, step: Duration) -> np.ndarray:
    """`sums` are by morning, flow or level, role and step."""
    pooled = POOLS.astype(np.float32) @ sums[:, :, None]
    sharp = pooled[:, :, :1]
    light = 0.3 * pooled + 0.7 * smooth(pooled, 20 * MINUTE)
    heavy = 0.5 * (smooth(sharp, 45 * MINUTE) + smooth(sharp, max(90 * MINUTE, 2 * step)))
    opinions = np.concatenate([light, sharp, heavy], axis=2)
    return ratio(opinions[:, 0], opinions[:, 1], 1.0)


def _moved(weeks: np.ndarray, level: float, flows: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """What a weekday's sums must gain to forget at once where two weeks far from them agree.

    That is how a timer that was set, moved or removed shows.
    """
    misses = np.nan_to_num(weeks / level - ratio(flows, levels, np.nan))
    noise = MOVED * np.abs(misses).mean()
    return levels * standing_out(middle(misses[0], misses[1], 0), noise)


def _tamed(
    flow: np.ndarray, earlier: np.ndarray, level: float, flows: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Hold a day's flows near the shape so far, or near what those earlier days also did."""
    judged = (levels > 1.5 * level) & ~np.isnan(flow)  # where two days or more made the shape
    if not judged.any():
        return flow
    usual = np.where(judged, level * ratio(flows, levels), flow)
    misses = np.sort(np.abs(flow - usual)[judged])
    most, seen = FURTHEST * misses[len(misses) // 2], np.vstack([usual, earlier])
    return np.minimum(np.maximum(flow, np.fmin.reduce(seen) - most), np.fmax.reduce(seen) + most)


def _weekly_level(flow: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean flow of the week that ends with each day, each time of day counting alike."""

    def week(values: np.ndarray) -> np.ndarray:
        total = np.cumsum(values, axis=0)
        return total - np.pad(total, ((7, 0), (0, 0)))[:-7]

    count = week(known)
    return ratio(ratio(week(np.abs(flow)), count).sum(1), (count > 0).sum(1))
