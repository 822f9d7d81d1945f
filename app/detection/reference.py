"""The reference forecast that a day's flow is compared with, and how it is made.

It is made once, from the readings up to some hours before its day, so no event can creep into
the forecast that it is measured against.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.time import DAY, HOUR, SLOT, WEEK, Duration, Instant, local_time
from app.detection.alert import FLOW_KINDS, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.detection.residuals import PRIOR_SPANS, WINDOWS, ResidualScale, Resolution, fit_scale
from app.forecasting.days import STEPS
from app.forecasting.forecast import CONTEXT, expect
from app.forecasting.model import Model
from app.metering import zone
from app.metering.zone_data import ZoneData

FORMAT_VERSION = 1  # of `ReferenceForecast.to_bytes`
LEAD = int(WINDOWS[-1] + PRIOR_SPANS[-1])  # from the origin to the day: it fills the first windows
LENGTH = 2 * DAY  # from the day's start: an event of its last minute is followed for a day
MIN_STD = 1e-6  # m3/h: a zone without flow must not divide by zero


@dataclass(frozen=True)
class ReferenceForecast:
    day: Instant
    resolution: Resolution
    level: float  # m3/h in the week before the origin, by which a rewritten past is noticed
    expected: np.ndarray  # m3/h by step, from the origin on
    scale: ResidualScale | None = None  # a day that was forecast only for its residuals has none

    @property
    def edges(self) -> np.ndarray:
        """When each step begins."""
        return np.arange(self.day - LEAD, self.day + LENGTH, self.resolution.step)

    def steps(self, start: Instant, end: Instant) -> slice:
        """Those that end after `start`, up to `end`."""
        origin = self.day - LEAD
        return slice(*(max(time - origin, 0) // self.resolution.step for time in (start, end)))

    def residuals(self, measured: MeasuredFlow) -> np.ndarray:
        """Measured less expected flow in m3/h, by step. NaN where none was measured."""
        return measured.means(self.edges, self.resolution.step) - self.expected

    def to_bytes(self) -> bytes:
        """As 32-bit floats: the resolution and the level, the forecast, and the scale if any."""
        scale = self.scale.to_array() if self.scale else np.empty(0)
        head = np.array([*self.resolution, self.level])
        return np.concatenate([head, self.expected, scale], dtype="<f4").tobytes()

    @classmethod
    def from_bytes(cls, day: Instant, stored: bytes) -> Self:
        numbers = np.frombuffer(stored, "<f4")
        resolution = Resolution(int(numbers[0]), int(numbers[1]))
        end = 3 + (LEAD + LENGTH) // resolution.step
        scale = ResidualScale.from_array(resolution, numbers[end:]) if end < len(numbers) else None
        return cls(day, resolution, float(numbers[2]), numbers[3:end], scale)


References = dict[Instant, ReferenceForecast]  # by day
LoadPeriod = Callable[[Instant, Instant], ZoneData]


def day_of(instant: Instant, timezone: str) -> Instant:
    """Days are those of UTC, so of one length, moved to begin on a whole hour of the zone."""
    phase = -int(local_time(np.array([instant]), timezone)[0] - instant) % HOUR
    return instant - (instant - phase) % DAY


@dataclass(frozen=True)
class ReferenceMaker:
    model: Model
    load_period: LoadPeriod
    alerts: list[Alert]
    config: DetectionConfig

    def update(
        self, references: References, measured: MeasuredFlow, since: Instant, until: Instant
    ) -> References:
        """The references, with one for each day of the period that has measured flow."""
        for day in range(day_of(since, measured.timezone), until, DAY):
            if measured.is_missing(max(since, day), day + DAY):
                continue
            if (old := references.get(day)) and old.scale:
                change = abs(self._level_before(day, measured) - old.level)
                if change <= self.config.rewrite_tolerance * old.level:
                    continue
                references = {}
            oldest = day - self.config.residual_history
            kept = {past: reference for past, reference in references.items() if past >= oldest}
            references = kept | self._make(day, references)
        return references

    def _make(self, day: Instant, existing: References) -> References:
        """The day's reference and the earlier ones that its scale lacked, if enough is known."""
        origin, oldest = day - LEAD, day - self.config.residual_history
        start = oldest - LEAD - CONTEXT
        data = self.load_period(start, day).between(start, origin)
        demand = zone.demand(data, start, origin)
        used = ~np.isnan(demand.used)
        if not used[-CONTEXT // SLOT :].any():
            return {}
        first_origin = int(demand.times[used][0]) + DAY  # a forecast needs a day behind it
        past_days = [past for past in range(oldest, day, DAY) if past - LEAD >= first_origin]
        if not past_days:
            return {}

        slowest = max(self.model.step, np.median(demand.step[used][-LEAD // SLOT :]))
        step = int(STEPS[np.searchsorted(STEPS, slowest)])
        resolution = Resolution(step, 1 if self._is_aligned(data, origin, step) else 2)
        measured = MeasuredFlow(data, demand.start, demand.flow[None], demand.flow, demand.step)
        level = self._level_before(day, measured)

        flag = demand.flag.copy()
        for event in self._one_off_events(origin):  # or a burst's echo raises low flow next day
            flag[measured.slots(event.began, event.ended or origin)] = zone.Flag.EXCLUDED
        reusable = {past for past, one in existing.items() if one.resolution.step == step}
        days = [past for past in past_days if past not in reusable] + [day]
        slots = np.array(days)[:, None] + np.arange(-LEAD, LENGTH, SLOT)
        origins = slots[:, 0].repeat(slots.shape[1])
        flows = expect(self.model, data, replace(demand, flag=flag), origins, slots.ravel()).flow
        curves = flows.reshape(len(days), -1, step // SLOT).mean(-1).astype(np.float32)
        new = {d: ReferenceForecast(d, resolution, level, curves[i]) for i, d in enumerate(days)}

        # Spikes and outliers stay in the past residuals, as they do in the flow to be tested.
        unusable = np.isin(demand.flag, [zone.Flag.FLAT, zone.Flag.EXCLUDED])
        measured = replace(measured, flow=np.where(unusable, np.nan, demand.flow))
        earlier = [new.get(past) or existing[past] for past in past_days]
        to_day_end = slice((LEAD + DAY) // step)
        edges = np.array([one.edges[to_day_end] for one in earlier])
        residuals = measured.means(edges, step) - [one.expected[to_day_end] for one in earlier]
        min_std = max(self.config.min_noise_share * level, MIN_STD)
        local_times = local_time(edges, measured.timezone)
        scale = fit_scale(residuals, local_times, resolution, min_std, self.config)
        return new | {day: replace(new[day], scale=scale)} if scale else {}

    def _level_before(self, day: Instant, measured: MeasuredFlow) -> float:
        """The winsorized mean of the absolute flow in the week before the origin."""
        flow = measured.flow[measured.slots(day - LEAD - WEEK, day - LEAD)]
        if not len(known := np.abs(flow[~np.isnan(flow)])):
            return 0.0
        return float(np.minimum(known, np.quantile(known, self.config.level_quantile)).mean())

    def _one_off_events(self, origin: Instant) -> list[Alert]:
        """The events before `origin` that neither lasted nor came back at their time of day."""
        since, tolerance = origin - self.config.recurrence_window, self.config.recurrence_tolerance
        recent = [alert for alert in self.alerts if since <= alert.raised < origin]

        def repeats(event: Alert, other: Alert) -> bool:
            if other.kind == "level_shift":
                return other.began == event.began
            same_time = (other.began - event.began + tolerance) % DAY <= 2 * tolerance
            return other is not event and other.kind == event.kind and same_time

        events = of_kind(recent, *FLOW_KINDS)
        return [event for event in events if not any(repeats(event, other) for other in recent)]

    def _is_aligned(self, data: ZoneData, edge: Instant, step: Duration) -> bool:
        """Whether nearly every step begins with a reading of each meter, to 1% of the step."""
        for series in data.in_service():
            times, slack = series.times[-self.config.aligned_readings :], step // 100
            steps, offset = np.divmod(times - edge + slack, step)
            aligned = np.unique(steps[offset <= 2 * slack])
            if len(aligned) <= self.config.aligned_share * len(np.unique(steps)):
                return False
        return True
