"""What a day's flows are held against: a forecast, and how wrong such forecasts usually are.

It is made once, from the readings up to some hours before the day. So no event can creep into
the forecast that judges it, and the rules need nothing of the model but its flows.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.demand import zone
from app.demand.alarms.alert import FLOW_KINDS, Alert
from app.demand.alarms.contrast import PRIORS, WINDOWS, Pace
from app.demand.alarms.measured import Measured
from app.demand.alarms.scale import Scale
from app.demand.days import STEPS, wall_clock
from app.demand.forecast import CONTEXT, expect
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import DAY, HOUR, SLOT, WEEK, Duration, Instant

LEAD = int(WINDOWS[-1] + PRIORS[-1])  # from the forecast's origin to its day
REACH = 2 * DAY  # from the day's start: an event of its last minute is followed for a day
MEMORY = 28 * DAY  # of errors
NEEDS = MEMORY + CONTEXT + LEAD  # of readings, before the day
RECURRENCE = 3 * WEEK  # an event that comes twice in this time is a habit to be learned
LEAST_NOISE = 0.005  # of the mean flow: no meter is better
TINY = 1e-6  # m3/h: the noise of a zone without flow


@dataclass(frozen=True)
class Yardstick:
    day: Instant
    pace: Pace
    level: float  # the mean flow of the week before, by which a rewritten past is noticed
    expected: np.ndarray  # by step, from the origin on
    scale: Scale | None = None  # a day that was forecast only to learn its errors has none

    @property
    def edges(self) -> np.ndarray:
        """When each step begins."""
        return np.arange(self.day - LEAD, self.day + REACH, self.pace.step)

    def steps(self, start: Instant, end: Instant) -> slice:
        """Those that end after `start`, up to `end`."""
        return slice(*(max(time - self.day + LEAD, 0) // self.pace.step for time in (start, end)))

    def errors(self, measured: Measured) -> np.ndarray:
        return measured.means(self.edges, self.pace.step) - self.expected

    def to_bytes(self) -> bytes:
        head = [self.pace.step, self.pace.smear, self.level]
        scale = self.scale.numbers() if self.scale else np.empty(0)
        return np.concatenate([head, self.expected, scale], dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, day: Instant, stored: bytes) -> Self:
        numbers = np.frombuffer(stored, "<f4")
        step, smear, level = numbers[:3].tolist()
        end = 3 + (LEAD + REACH) // int(step)
        scale = Scale.of(numbers[end:]) if end < len(numbers) else None
        return cls(day, Pace(int(step), int(smear)), level, numbers[3:end], scale)


def day_of(instant: Instant, timezone: str) -> Instant:
    """Days are those of UTC, so of one length, moved to begin on a whole hour of the zone."""
    phase = -int(wall_clock(np.array([instant]), timezone)[0] - instant) % HOUR
    return instant - (instant - phase) % DAY


def level_before(day: Instant, measured: Measured) -> float:
    flow = measured.flow[measured.slots(day - LEAD - WEEK, day - LEAD)]
    known = np.abs(flow[~np.isnan(flow)])
    return float(np.minimum(known, np.quantile(known, 0.95)).mean()) if len(known) else 0.0


def made(
    day: Instant,
    model: Model,
    record: Record,
    earlier: dict[Instant, Yardstick],
    alerts: list[Alert],
) -> dict[Instant, Yardstick]:
    """The day's yardstick and any that were lacking before it. Empty, if too little is known."""
    origin = day - LEAD
    record = record.between(day - NEEDS, origin)
    demand = zone.demand(record, day - NEEDS, origin)
    used = ~np.isnan(demand.used)
    if not used[-CONTEXT // SLOT :].any():
        return {}
    first = int(demand.times[used][0]) + DAY  # a forecast needs a day behind it
    days = [past for past in range(day - MEMORY, day, DAY) if past - LEAD >= first]
    if not days:
        return {}

    slowest = max(model.step, np.median(demand.step[used][-LEAD // SLOT :]))
    step = int(STEPS[np.searchsorted(STEPS, slowest)])
    pace = Pace(step, 1 if _on_the_beat(record, origin, step) else 2)
    measured = Measured(record, demand.start, demand.flow[None], demand.flow, demand.step)
    level = level_before(day, measured)
    lacking = [past for past in days if past not in earlier or earlier[past].pace.step != step]
    flag = demand.flag.copy()
    for event in _one_offs(alerts, origin):  # or a burst's echo would raise low flow next day
        flag[measured.slots(event.began, event.ended or origin)] = zone.Flag.EXCLUDED
    curves = _forecasts([*lacking, day], model, record, replace(demand, flag=flag), step)
    fresh = {past: Yardstick(past, pace, level, curve) for past, curve in curves.items()}

    # Spikes and outliers stay, as they do in the flows that will be judged.
    unsound = np.isin(demand.flag, [zone.Flag.FLAT, zone.Flag.EXCLUDED])
    measured = replace(measured, flow=np.where(unsound, np.nan, demand.flow))
    known, own = earlier | fresh, slice((LEAD + DAY) // step)
    edges = np.array([known[past].edges[own] for past in days])
    errors = measured.means(edges, step) - [known[past].expected[own] for past in days]
    wall = wall_clock(edges, record.calendar.timezone)
    scale = Scale.learned(errors, wall, pace, least=max(LEAST_NOISE * level, TINY))
    return fresh | {day: replace(fresh[day], scale=scale)} if scale else {}


def _one_offs(alerts: list[Alert], origin: Instant) -> list[Alert]:
    """The events before `origin` that neither lasted nor came back at their time of day."""
    known = [alert for alert in alerts if origin - RECURRENCE <= alert.raised < origin]

    def are_alike(one: Alert, other: Alert) -> bool:
        if other.kind == "level_shift":
            return other.began == one.began
        return other.kind == one.kind and (other.began - one.began + HOUR) % DAY <= 2 * HOUR

    events = (alert for alert in known if alert.kind in FLOW_KINDS)
    return [one for one in events if sum(are_alike(one, other) for other in known) == 1]


def _forecasts(
    days: list[Instant], model: Model, record: Record, demand: zone.Demand, step: Duration
) -> dict[Instant, np.ndarray]:
    slots = np.array(days)[:, None] + np.arange(-LEAD, REACH, SLOT)
    flows = expect(model, record, demand, slots[:, 0].repeat(slots.shape[1]), slots.ravel()).flow
    curves = flows.reshape(len(days), -1, step // SLOT).mean(-1).astype(np.float32)
    return dict(zip(days, curves, strict=True))


def _on_the_beat(record: Record, edge: Instant, step: Duration) -> bool:
    """Whether nearly every step begins with a reading of each meter. Else one can straddle two."""
    for feed in record.feeds:
        slack = step // 100
        steps, offset = np.divmod(feed.times[-1000:] - edge + slack, step)
        if len(np.unique(steps[offset <= 2 * slack])) <= 0.9 * len(np.unique(steps)):
            return False
    return True
