"""What a day's flows are held against: a forecast, and how wrong such forecasts usually are.

It is made once, from the readings up to some hours before the day. So no event can creep into
the forecast that judges it, and the rules need nothing of the model but its flows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from app.demand import zone
from app.demand.alarms.contrast import PRIORS, WINDOWS, Contrast
from app.demand.alarms.measured import Measured
from app.demand.days import STEPS, ratio, wall_clock
from app.demand.forecast import CONTEXT, expect
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import DAY, HOUR, SLOT, WEEK, Duration, Instant

LEAD = 6 * HOUR  # from the forecast's origin to its day
REACH = 2 * DAY  # from the day's start: an event of its last minute is followed for a day
MEMORY = 28 * DAY  # of errors
NEEDS = MEMORY + CONTEXT + LEAD  # of readings, before the day
HINDSIGHT = 1.1  # errors on days that the model was trained on are too small by about this
LEAST_NOISE = 0.005  # of the mean flow: no meter is better
_SHAPES = {"weights": (len(WINDOWS), len(PRIORS)), "noise": (len(WINDOWS), 24), "drift": (24,)}
_MEAN_TO_DEVIATION = 1.25


@dataclass(frozen=True)
class Yardstick:
    day: Instant
    step: Duration
    smear: int  # how many steps one reading can touch
    level: float  # the mean flow of the week before, by which a rewritten past is noticed
    expected: np.ndarray  # by step, from the origin on
    # These are all zero for a day that was only forecast afterwards, to learn its errors.
    weights: np.ndarray  # how much of each prior error lasts through each window
    noise: np.ndarray  # the usual size of what is left, by window and hour of the wall clock
    drift: np.ndarray  # the usual size of the plain error, by hour

    @property
    def edges(self) -> np.ndarray:
        """When each step begins."""
        return np.arange(self.day - LEAD, self.day + REACH, self.step)

    @property
    def calibrated(self) -> bool:
        return bool(self.noise.any())

    def errors(self, measured: Measured) -> np.ndarray:
        return measured.means(self.edges, self.step) - self.expected

    def by_step(self, hourly: np.ndarray, timezone: str) -> np.ndarray:
        hours = wall_clock(self.edges + self.step // 2, timezone) / HOUR - 0.5
        before, along = np.floor(hours).astype(int), hours % 1
        return hourly[..., before % 24] * (1 - along) + hourly[..., (before + 1) % 24] * along

    def to_bytes(self) -> bytes:
        parts = [getattr(self, name).ravel() for name in (*_SHAPES, "expected")]
        return np.concatenate([[self.step, self.smear, self.level], *parts], dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, day: Instant, stored: bytes) -> Self:
        numbers = np.frombuffer(stored, "<f4")
        parts: dict[str, np.ndarray] = {}
        (step, smear, level), rest = numbers[:3].tolist(), numbers[3:]
        for name, shape in _SHAPES.items():
            size = int(np.prod(shape))
            parts[name], rest = rest[:size].reshape(shape), rest[size:]
        return cls(day, int(step), int(smear), level, rest, **parts)


def day_of(instant: Instant, timezone: str) -> Instant:
    """Days are those of UTC, so of one length, moved to begin on a whole hour of the zone."""
    phase = -int(wall_clock(np.zeros(1, int) + instant, timezone)[0] - instant) % HOUR
    return instant - (instant - phase) % DAY


def level_before(day: Instant, measured: Measured) -> float:
    flow = measured.flow[measured.slots(day - LEAD - WEEK, day - LEAD)]
    known = np.abs(flow[~np.isnan(flow)])
    return float(np.minimum(known, np.quantile(known, 0.95)).mean()) if len(known) else 0.0


def made(
    day: Instant, model: Model, record: Record, earlier: dict[Instant, Yardstick]
) -> dict[Instant, Yardstick]:
    """The day's yardstick and any that were lacking before it. None, if too little is known."""
    origin = day - LEAD
    record = record.between(day - NEEDS, origin)
    demand = zone.demand(record, day - NEEDS, origin)
    used = ~np.isnan(demand.used)
    if not used[-CONTEXT // SLOT :].any():
        return {}
    slowest = max(model.step, np.median(demand.step[used][-LEAD // SLOT :]))
    step = int(STEPS[np.searchsorted(STEPS, slowest)])
    # Spikes and outliers stay, as they do in the flows that will be judged.
    sound = ~np.isin(demand.flag, [zone.Flag.FLAT, zone.Flag.EXCLUDED])
    flow = np.where(sound, demand.flow, np.nan)
    measured = Measured(record, demand.start, flow[None], flow, demand.step)

    first = int(demand.times[used][0]) + DAY  # a forecast needs a day behind it
    days = [past for past in range(day - MEMORY, day, DAY) if past - LEAD >= first]
    lacking = [past for past in days if past not in earlier or earlier[past].step != step] + [day]
    slots = np.array(lacking)[:, None] + np.arange(-LEAD, REACH, SLOT)
    flows = expect(model, record, demand, slots[:, 0].repeat(slots.shape[1]), slots.ravel()).flow
    curves = flows.reshape(len(lacking), -1, step // SLOT).mean(-1).astype(np.float32)

    blank = {name: np.zeros(shape, np.float32) for name, shape in _SHAPES.items()}
    level = level_before(day, replace(measured, flow=demand.flow))
    smear, level = _smear(record, origin, step), float(np.float32(level))
    fresh = {
        past: Yardstick(past, step, smear, level, curve, **blank)
        for past, curve in zip(lacking, curves, strict=True)
    }
    today = _calibrated(fresh[day], [(earlier | fresh)[past] for past in days], measured)
    return fresh | {day: today} if today else {}


def _calibrated(today: Yardstick, past: list[Yardstick], measured: Measured) -> Yardstick | None:
    if not past:
        return None
    step, own = today.step, slice(LEAD // today.step, (LEAD + DAY) // today.step)
    edges = np.array([day.edges[: own.stop] for day in past])
    errors = measured.means(edges, step) - [day.expected[: own.stop] for day in past]
    errors *= [[1 if day.calibrated else HINDSIGHT] for day in past]
    known = ~np.isnan(errors[:, own])
    days = known.sum() * step / DAY
    if days < 0.5:
        return None
    contrast = Contrast.of(errors, step, today.smear)
    recent, prior = contrast.recent[:, :, own][:, known], contrast.prior[:, :, own][:, known]
    hours = wall_clock(edges[:, own][known], measured.record.calendar.timezone) % DAY // HOUR
    least = max(LEAST_NOISE * today.level, 1e-6)

    # Least squares, without the steps of past events.
    far = 6 * np.median(np.abs(recent[0])) + least
    calm = prior * ((np.abs(recent) < far) & (np.abs(prior) < far).all(-1))[..., None]
    across = calm.transpose(0, 2, 1).astype(float)
    ridge = (far / 2) ** 2 * np.eye(len(PRIORS))
    weights = np.linalg.solve(across @ calm + ridge, across @ recent[..., None])

    left = recent - (prior @ weights)[..., 0]
    sizes = np.array([_usual_size(values, hours) for values in (*left, recent[len(WINDOWS) // 2])])
    sizes = np.maximum(sizes * (1 + 1 / days), least).astype(np.float32)  # few days tell little
    weights = weights[..., 0].astype(np.float32)
    return replace(today, weights=weights, noise=sizes[:-1], drift=sizes[-1])


def _usual_size(errors: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """A standard deviation for each hour, in which past events count for little."""
    sizes = np.abs(errors)
    sizes = np.minimum(sizes, 3 * np.quantile(sizes, 0.9))
    sums = np.array([np.bincount(hours, sizes, 24), np.bincount(hours, minlength=24)])
    total, count = sums + 2 * uniform_filter1d(sums, 3, mode="wrap")
    return _MEAN_TO_DEVIATION * ratio(total, count.round(6), 2 * sizes.mean())


def _smear(record: Record, until: Instant, step: Duration) -> int:
    """One, if every meter's readings fall on the steps' edges. Else a reading straddles two."""
    for feed in record.feeds:
        times = feed.times[-1000:]
        if not len(times):
            return 2
        steps, offset = np.divmod(times - until + step // 100, step)
        if len(np.unique(steps[offset <= step // 50])) < 0.9 * len(np.unique(steps)):
            return 2
    return 1
