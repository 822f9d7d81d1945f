"""Making each day's yardstick, once, from the readings up to some hours before the day.

So no event can creep into the forecast that judges it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.core.time import DAY, HOUR, SLOT, WEEK, Duration, Instant, local_time
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.measured import Measured
from app.detection.reference import LEAD, REACH, ReferenceForecast, day_of
from app.detection.scale import Scale
from app.detection.window_residuals import Pace
from app.forecasting.days import STEPS
from app.forecasting.forecast import CONTEXT, expect
from app.forecasting.model import Model
from app.metering import zone
from app.metering.zone_data import ZoneData

Recall = Callable[[Instant, Instant], ZoneData]  # gives a period's readings

MEMORY = 28 * DAY  # of errors
NEEDS = MEMORY + CONTEXT + LEAD  # of readings, before the day
REWRITTEN = 0.2  # a past level that moves by this share has had its readings replaced
RECURRENCE = 3 * WEEK  # an event that comes twice in this time is a habit to be learned
LEAST_NOISE = 0.005  # of the mean flow: no meter is better
TINY = 1e-6  # m3/h: the noise of a zone without flow
ON_THE_BEAT, BEAT_READINGS = 0.9, 1000  # a share of the steps, in so many of the last readings


def prepared(
    references: dict[Instant, ReferenceForecast],
    alerts: list[Alert],
    measured: Measured,
    recall: Recall,
    model: Model,
    since: Instant,
    until: Instant,
) -> dict[Instant, ReferenceForecast]:
    """The yardsticks, with one for each day of the period that has something to judge."""
    for day in range(day_of(since, measured.timezone), until, DAY):
        if np.isnan(measured.flow[measured.slots(max(since, day), day + DAY)]).all():
            continue
        if (old := references.get(day)) and old.scale:
            if abs(_level_before(day, measured) - old.level) <= REWRITTEN * old.level:
                continue
            references = {}
        fresh = _made(day, model, recall(day - NEEDS, day), references, alerts)
        kept = {past: made for past, made in references.items() if past >= day - MEMORY}
        references = kept | fresh
    return references


def _level_before(day: Instant, measured: Measured) -> float:
    """The mean size of the flow in the week before the origin, with its highest twentieth cut."""
    flow = measured.flow[measured.slots(day - LEAD - WEEK, day - LEAD)]
    known = np.abs(flow[~np.isnan(flow)])
    return float(np.minimum(known, np.quantile(known, 0.95)).mean()) if len(known) else 0.0


def _made(
    day: Instant,
    model: Model,
    data: ZoneData,
    earlier: dict[Instant, ReferenceForecast],
    alerts: list[Alert],
) -> dict[Instant, ReferenceForecast]:
    """The day's yardstick and any that were lacking before it. Empty, if too little is known."""
    origin = day - LEAD
    data = data.between(day - NEEDS, origin)
    demand = zone.demand(data, day - NEEDS, origin)
    used = ~np.isnan(demand.used)
    if not used[-CONTEXT // SLOT :].any():
        return {}
    first = int(demand.times[used][0]) + DAY  # a forecast needs a day behind it
    days = [past for past in range(day - MEMORY, day, DAY) if past - LEAD >= first]
    if not days:
        return {}

    slowest = max(model.step, np.median(demand.step[used][-LEAD // SLOT :]))
    step = int(STEPS[np.searchsorted(STEPS, slowest)])
    pace = Pace(step, smear=1 if _on_the_beat(data, origin, step) else 2)
    measured = Measured(data, demand.start, demand.flow[None], demand.flow, demand.step)
    level = _level_before(day, measured)
    lacking = [past for past in days if past not in earlier or earlier[past].pace.step != step]
    flag = demand.flag.copy()
    for event in _one_offs(alerts, origin):  # or a burst's echo would raise low flow next day
        flag[measured.slots(event.began, event.ended or origin)] = zone.Flag.EXCLUDED
    curves = _forecasts([*lacking, day], model, data, replace(demand, flag=flag), step)
    fresh = {past: ReferenceForecast(past, pace, level, curve) for past, curve in curves.items()}

    # Spikes and outliers stay, as they do in the flows that will be judged.
    unsound = np.isin(demand.flag, [zone.Flag.FLAT, zone.Flag.EXCLUDED])
    measured = replace(measured, flow=np.where(unsound, np.nan, demand.flow))
    known, own = earlier | fresh, slice((LEAD + DAY) // step)  # up to the end of its own day
    edges = np.array([known[past].edges[own] for past in days])
    errors = measured.means(edges, step) - [known[past].expected[own] for past in days]
    local = local_time(edges, data.calendar.timezone)
    scale = Scale.learned(errors, local, pace, least=max(LEAST_NOISE * level, TINY))
    return fresh | {day: replace(fresh[day], scale=scale)} if scale else {}


def _one_offs(alerts: list[Alert], origin: Instant) -> list[Alert]:
    """The events before `origin` that neither lasted nor came back at their time of day."""
    known = [alert for alert in alerts if origin - RECURRENCE <= alert.raised < origin]

    def are_alike(one: Alert, other: Alert) -> bool:
        if other.kind == "level_shift":
            return other.began == one.began
        within_an_hour = (other.began - one.began + HOUR) % DAY <= 2 * HOUR
        return other.kind == one.kind and within_an_hour

    events = (alert for alert in known if alert.kind in FLOW_KINDS)
    # Each is like itself.
    return [one for one in events if sum(are_alike(one, other) for other in known) == 1]


def _forecasts(
    days: list[Instant], model: Model, data: ZoneData, demand: zone.Demand, step: Duration
) -> dict[Instant, np.ndarray]:
    slots = np.array(days)[:, None] + np.arange(-LEAD, REACH, SLOT)
    flows = expect(model, data, demand, slots[:, 0].repeat(slots.shape[1]), slots.ravel()).flow
    curves = flows.reshape(len(days), -1, step // SLOT).mean(-1).astype(np.float32)
    return dict(zip(days, curves, strict=True))


def _on_the_beat(data: ZoneData, edge: Instant, step: Duration) -> bool:
    """Whether nearly every step begins with a reading of each meter. Else one can straddle two."""
    for series in data.meter_series:
        slack = step // 100
        steps, offset = np.divmod(series.times[-BEAT_READINGS:] - edge + slack, step)
        if len(np.unique(steps[offset <= 2 * slack])) <= ON_THE_BEAT * len(np.unique(steps)):
            return False
    return True
