"""Making each day's reference forecast with its scale, and the baselines of long events."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import means, medians, ratio
from app.core.time import DAY, SLOT, WEEK, Duration, Instant, local_time
from app.detection.alert import EVENT_KINDS, Alert, of_kind, standing
from app.detection.config import DetectionConfig
from app.detection.flow import baseline, history
from app.detection.flow.neighbours import LoadNeighbours, NeighbourFit, fingerprint, flows_at
from app.detection.flow.reference import LEAD, LENGTH, ReferenceForecast, References, day_of
from app.detection.flow.residuals import Resolution
from app.detection.flow.scale import MIN_STD, fit_scale
from app.detection.measured import MeasuredFlow
from app.forecasting.days import STEPS
from app.forecasting.forecast import CONTEXT, expect
from app.forecasting.model import Model
from app.metering import zone
from app.metering.zone import Demand
from app.metering.zone_data import ZoneData

LoadPeriod = Callable[[Instant, Instant], ZoneData]
LoadModel = Callable[[], Model | None]


@dataclass(frozen=True)
class ReferenceMaker:
    """It adds to `references`, and drops the old ones. Without a model it makes nothing."""

    references: References
    alerts: list[Alert]
    measured: MeasuredFlow
    load_model: LoadModel
    load_period: LoadPeriod
    load_neighbours: LoadNeighbours
    config: DetectionConfig

    def for_period(self, since: Instant, until: Instant) -> ReferenceForecast | None:
        """The reference, with its scale, for the first measured flow of a period within one day."""
        day, measured = day_of(since, self.measured.timezone), self.measured
        reference = self.references.get(day)
        if (first := measured.first_slower(0, since, until)) is None:
            return reference if reference and reference.scale else None
        step, level = measured.step_before(first + SLOT), self._level_before(day)
        if reference and reference.scale:
            if abs(level - reference.level) > self.config.rewrite_tolerance * reference.level:
                self.references.clear()
                for event in standing(self.alerts, *EVENT_KINDS):
                    event.baseline = None
            elif step <= reference.resolution.step:
                return reference
        model = self.load_model()
        made = self._make(model, day, since, step, level) if model else {}
        oldest = day - self.config.residual_history
        for outdated in [one for one in self.references if one < oldest or one == day]:
            del self.references[outdated]
        self.references.update(made)
        return made.get(day)

    def forget(self, reference: ReferenceForecast) -> None:
        """The rest of its day gets a new one."""
        del self.references[reference.day]

    def complete_baseline(self, event: Alert, until: Instant) -> None:
        """If the event has outlasted its baseline, forecast the rest from the same origin."""
        if baseline.covers(event, until) or not (model := self.load_model()):
            return
        origin = day_of(event.began, self.measured.timezone) - LEAD
        data, demand = self._past(origin - CONTEXT, origin)
        earlier = [alert for alert in self.alerts if alert.raised < event.began]
        demand, steady = history.without_events(demand, origin, earlier, self.measured, self.config)
        if not np.isnan(demand.used).all():
            slots = event.began + np.arange(0, baseline.FULL_LENGTH, SLOT)
            origins = np.full(len(slots), origin)
            baseline.extend(event, expect(model, data, demand, origins, slots).p50 + steady)

    def _make(
        self, model: Model, day: Instant, since: Instant, least_step: Duration, level: float
    ) -> References:
        """The day's reference and the earlier ones that its scale lacked, if enough is known."""
        origin = day - LEAD
        slowest = max(model.step, least_step)
        step = int(STEPS[np.searchsorted(STEPS, slowest)])
        span = range(day - self.config.residual_history, day, DAY)
        earlier = {past: self.references[past] for past in span if self._serves(past, day, step)}
        lacking = [past for past in span if past not in earlier]
        data, demand = self._past(min([*lacking, day]) - LEAD - CONTEXT, origin)
        adjusted, steady = history.without_events(
            demand, origin, self.alerts, self.measured, self.config
        )
        used = ~np.isnan(adjusted.used)
        if not used[-CONTEXT // SLOT :].any():
            return {}
        first_origin = int(demand.times[used][0]) + DAY  # a forecast needs a day behind it
        days = [past for past in lacking if past - LEAD >= first_origin] + [day]
        if len(days) + len(earlier) == 1:
            return {}

        edges = np.array(days)[:, None] + np.arange(-LEAD, LENGTH, step)
        slots = edges[..., None] + np.arange(0, step, model.step)
        origins = edges[:, 0].repeat(slots[0].size)
        flows = expect(model, data, adjusted, origins, slots.ravel()).p50
        curves = flows.reshape(slots.shape).mean(-1)
        curves[-1] += steady
        # Earlier days are compared with the flow as measured, so their changes are undone.
        changes = _as_measured(data, demand, demand.flow - adjusted.flow)
        curves[:-1] += np.nan_to_num(changes.means(edges[:-1], step))

        resolution = Resolution(step, 1 if self._is_aligned(data, origin, step) else 2)
        new = {
            one: ReferenceForecast(one, since, resolution, level, curve)
            for one, curve in zip(days, curves.astype(np.float32), strict=True)
        }
        ordinary = history.ordinary_flow(demand, adjusted, self.alerts, self.config)
        past_flow = _as_measured(data, demand, ordinary).without(history.transitions(self.alerts))
        past = [one for _, one in sorted((earlier | new).items())[:-1]]
        today = self._with_scale(new[day], past, past_flow)
        return new | {day: today} if today.scale else {}

    def _serves(self, past: Instant, day: Instant, step: Duration) -> bool:
        """Whether that day's reference is there, at this step and within this boundary."""
        reference, changes = self.references.get(past), self.measured.data.boundary_changes
        outdated = any(reference and reference.made < c + DAY + LEAD <= day for c in changes)
        return bool(reference and reference.resolution.step == step and not outdated)

    def _with_scale(
        self, today: ReferenceForecast, past: list[ReferenceForecast], flow: MeasuredFlow
    ) -> ReferenceForecast:
        step, config = today.resolution.step, self.config
        to_day_end, whole_day = slice((LEAD + DAY) // step), slice(LEAD // step, None)
        edges = np.array([one.edges[to_day_end] for one in past])
        own, expected = flow.means(edges, step), [one.expected[to_day_end] for one in past]
        neighbours = self.load_neighbours(int(edges[0, 0]), today.day - LEAD)
        theirs = flows_at(neighbours, edges, step)
        fit = NeighbourFit.fit(own[:, whole_day], theirs[..., whole_day], config.min_neighbour_days)
        estimates = fit.flows(theirs, edges - today.day)
        estimate = means(estimates, 0)

        residuals, times = (own - expected, estimate - expected), local_time(edges, flow.timezone)
        scale = fit_scale(*residuals, times, today.resolution, self._least_noise(today), config)
        return replace(
            today,
            scale=scale,
            neighbour_fit=fit,
            neighbours=fingerprint(neighbours),
            surplus=_surplus(today.expected[to_day_end][whole_day], own[:, whole_day]),
        )

    def _past(self, start: Instant, origin: Instant) -> tuple[ZoneData, Demand]:
        data = self.load_period(start, origin + LEAD).between(start, origin)
        return data, zone.demand(data, start, origin)

    def _least_noise(self, reference: ReferenceForecast) -> float:
        """In m3/h. No meter is perfect, and neither is the step that is taken for a new shift."""
        least = [self.config.min_noise_share * reference.level, MIN_STD]
        for shift in of_kind(self.alerts, "level_shift"):
            if shift.stands or shift.accepted:
                days = (reference.day - shift.began) / DAY
                left = 0.5 ** (days / self.config.scale_half_life_days)
                least.append(self.config.shift_noise_share * abs(shift.size or 0) * left)
        return max(least)

    def _level_before(self, day: Instant) -> float:
        """The winsorized mean of the absolute flow in the week before the origin."""
        flow = self.measured.flow[self.measured.slots(day - LEAD - WEEK, day - LEAD)]
        if not len(known := np.abs(flow[~np.isnan(flow)])):
            return 0.0
        level = np.minimum(known, np.quantile(known, self.config.level_quantile)).mean()
        return float(np.float32(level))  # as it will be stored

    def _is_aligned(self, data: ZoneData, edge: Instant, step: Duration) -> bool:
        """Whether nearly every step begins with a reading of each meter, to 1% of the step."""
        for series in data.in_service():
            times, slack = series.times[-self.config.aligned_readings :], step // 100
            steps, offset = np.divmod(times - edge + slack, step)
            aligned = np.unique(steps[offset <= 2 * slack])
            if len(aligned) <= self.config.aligned_share * len(np.unique(steps)):
                return False
        return True


def _as_measured(data: ZoneData, demand: Demand, flow: np.ndarray) -> MeasuredFlow:
    return MeasuredFlow(data, demand.start, flow[None], flow, demand.step)


def _surplus(expected: np.ndarray, past_days: np.ndarray) -> float:
    """The share of a day's `expected` flow that is over the median of the past days' means."""
    daily = means(past_days)
    [[share]] = ratio(expected.mean() - medians(daily[None]), expected.mean())
    return float(np.float32(share)) if 0 < share < 1 else 0.0  # as it will be stored
