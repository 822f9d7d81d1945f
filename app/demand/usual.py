"""The usual shape of each kind of day, remembered over months in a few running sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.demand.calendar import HOLIDAY, ROLES, SATURDAY, SUNDAY
from app.demand.curves import middle, smooth, standing_out
from app.demand.days import Days, ratio
from app.demand.time import MINUTE

HALF_LIFE = 30  # days
FURTHEST = 5  # how far a flow may pull the shape, in its day's median misses
MOVED = 4  # mean misses, beyond which two weeks that agree replace the shape
KINDS = np.array([0, 0, 0, 0, 0, 1, 2, 2])  # by role


def likeness(same_role: float, unlike: float) -> np.ndarray:
    """How much a day of each role (columns) counts towards the shape of each role (rows)."""
    table = np.where(KINDS[:, None] == KINDS, 1.0, unlike)
    table[SATURDAY, SUNDAY:] = table[SUNDAY:, SATURDAY] = 0.15
    table[SUNDAY, HOLIDAY] = 0.5
    return table + same_role * np.eye(ROLES)


# Days of the same kind; above all the same weekday; and all days alike.
POOLS = np.stack([likeness(1, 0.01), likeness(30, 0.01), np.ones((ROLES, ROLES))])


@dataclass(frozen=True)
class Memory:
    """Fading sums, by role and step, over the days before `day` (counted from 1970)."""

    day: int
    flow: np.ndarray
    level: np.ndarray  # the zone's level at the times when those flows were measured
    last_level: float

    @classmethod
    def blank(cls, steps: int) -> Self:
        return cls(0, np.zeros((ROLES, steps)), np.zeros((ROLES, steps)), 0.0)


def shapes_on(
    memory: Memory, days: Days, mornings: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Memory]:
    """The shapes and the last level as known on those mornings, and the last morning's memory.

    Shapes are by morning, view, role and step. The first view is the usual one. The others are
    second opinions: the other pools, and the first pool unsmoothed and much smoothed.
    """
    known = ~np.isnan(days.flow)
    flow = np.where(known, days.flow, 0)
    weekly = _weekly_level(flow, known)
    sums, last_level = np.stack([memory.flow, memory.level]), memory.last_level
    all_sums, last_levels = [], []
    for day in range(mornings[-1] + 1):
        all_sums.append(sums.astype(np.float32))
        last_levels.append(last_level)
        if memory.day <= days.first + day and day < mornings[-1] and known[day].any():
            role, last_level = days.roles[day], float(weekly[day])
            if day >= 7 and days.roles[day - 7] == role and last_level > 0:
                sums[0, role] += _moved(days.flow[[day, day - 7]], last_level, *sums[:, role])
            earlier = days.flow[[day - back for back in (1, 7) if back <= day]]
            tamed = _tamed(days.flow[day], earlier, last_level, *POOLS[0, role] @ sums)
            sums *= 0.5 ** (1 / HALF_LIFE)
            sums[:, role] += np.where(known[day], tamed, 0), last_level * known[day]
    memory = Memory(max(memory.day, days.first + int(mornings[-1])), sums[0], sums[1], last_level)

    pooled = POOLS.astype(np.float32) @ np.array([all_sums[day] for day in mornings])[:, :, None]
    sharp = pooled[:, :, :1]
    wide = 0.5 * (smooth(sharp, 45 * MINUTE) + smooth(sharp, max(90 * MINUTE, 2 * days.step)))
    views = np.concatenate([0.3 * pooled + 0.7 * smooth(pooled, 20 * MINUTE), sharp, wide], 2)
    shapes = ratio(views[:, 0], views[:, 1], 1.0)
    return shapes, np.array(last_levels, np.float32)[mornings], memory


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
