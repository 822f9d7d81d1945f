"""The usual flow of each kind of day, remembered over months in a few running sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.demand.calendar import HOLIDAY, ROLES, SATURDAY, SUNDAY
from app.demand.curves import smooth
from app.demand.days import AGES, Days, past, ratio
from app.demand.time import MINUTE

HALF_LIFE = 30  # days
KINDS = np.array([0, 0, 0, 0, 0, 1, 2, 2])  # by role


def likeness(same_role: float, unlike: float) -> np.ndarray:
    """How much a day of each role (columns) counts towards the shape of each role (rows)."""
    table = np.where(KINDS[:, None] == KINDS, 1.0, unlike)
    table[SATURDAY, SUNDAY:] = table[SUNDAY:, SATURDAY] = 0.15
    table[SUNDAY, HOLIDAY] = 0.5
    return table + same_role * np.eye(ROLES)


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


def usual_flows(memory: Memory, days: Days, mornings: np.ndarray) -> tuple[np.ndarray, Memory]:
    """The usual flows as known on those mornings, by pool, role and step; and the last memory."""
    known = ~np.isnan(days.flow)
    flow = np.where(known, days.flow, 0)
    weekly = _weekly_level(flow, known)
    sums, last_level = np.stack([memory.flow, memory.level]), memory.last_level
    all_sums, last_levels = [], []
    for day in range(mornings[-1] + 1):
        all_sums.append(sums.astype(np.float32))
        last_levels.append(last_level)
        if memory.day <= days.first + day and day < mornings[-1] and known[day].any():
            sums *= 0.5 ** (1 / HALF_LIFE)
            sums[:, days.roles[day]] += flow[day], weekly[day] * known[day]
            last_level = float(weekly[day])
    memory = Memory(max(memory.day, days.first + int(mornings[-1])), sums[0], sums[1], last_level)

    pooled = POOLS.astype(np.float32) @ np.array(all_sums)[mornings, :, None]
    pooled = 0.4 * pooled + 0.6 * smooth(pooled, 20 * MINUTE)
    shapes = ratio(pooled[:, 0], pooled[:, 1], 1.0)

    then = shapes[np.arange(len(mornings))[:, None], 0, past(days.roles, mornings, 0)]
    fading = 0.5 ** (AGES[1:] / 4)
    level = ratio(
        past(flow.sum(1), mornings, 0)[:, 1:] @ fading,
        (then * past(known, mornings, 0)).sum(-1)[:, 1:] @ fading,
        np.array(last_levels)[mornings],
    )
    return level.astype(np.float32)[:, None, None, None] * shapes, memory


def _weekly_level(flow: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean flow of the week that ends with each day, each time of day counting alike."""

    def week(values: np.ndarray) -> np.ndarray:
        total = np.cumsum(values, axis=0)
        return total - np.pad(total, ((7, 0), (0, 0)))[:-7]

    count = week(known)
    return ratio(ratio(week(np.abs(flow)), count).sum(1), (count > 0).sum(1))
