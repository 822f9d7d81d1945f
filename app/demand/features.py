"""The network's inputs."""

import numpy as np

from app.demand.calendar import HOLIDAY, SATURDAY
from app.demand.curves import smooth
from app.demand.days import AGES, past, ratio
from app.demand.outlook import Outlook, Rows
from app.demand.time import DAY, HOUR, MINUTE


def inputs(outlook: Outlook, others: np.ndarray, rows: Rows) -> np.ndarray:
    days = outlook.days
    morning, day, step = outlook.locate(rows)
    spread = outlook.spread[morning, step]
    lead = (np.abs(rows.target - rows.origin + 0.5) * days.step / HOUR).astype(np.float32)
    role = days.roles[day]
    x = [others[morning, pool, role, step] / spread for pool in range(others.shape[1])]

    now = days.steps + rows.origin % days.steps
    sums = [
        np.cumsum(np.concatenate([np.zeros_like(a[:, 0, :1]), a[:, 1], a[:, 0]], 1), 1, np.float32)
        for a in (outlook.errors, outlook.known)
    ]
    for width, fade in (5 * MINUTE, 0.5), (30 * MINUTE, 1.5), (4 * HOUR, 6), (DAY, 48):
        begin = now - max(width // days.step, 1)
        error = ratio(*(total[morning, now] - total[morning, begin] for total in sums))
        x.append(error / spread * np.exp(-lead / fade))
    older = (0.5 ** (AGES[1:] / 7) / 8).astype(np.float32) @ outlook.errors[:, 1:]
    x.append(smooth(older, 30 * MINUTE)[morning, step] / spread)

    angle = step.astype(np.float32) * np.float32(2 * np.pi / days.steps)
    off = days.roles >= SATURDAY
    bridge = ~off & np.roll(off, 1) & np.roll(off, -1)
    x += [np.sin(angle), np.cos(angle), off[day], role == HOLIDAY, bridge[day]]
    x += [np.exp(-lead / 1), np.exp(-lead / 24)]
    for values in days.warmth / 4, np.log1p(np.maximum(days.rain, 0)):
        before = past(values, outlook.mornings)[:, 1:8]
        mean = ratio(np.nansum(before, 1), (~np.isnan(before)).sum(1), np.nan)
        x.append(np.nan_to_num(values[day] - mean[morning]))
    return np.clip(np.array(x, np.float32).T, -8, 8, order="C")
