"""The live checks, run over a past period."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from app.core.errors import NotReady
from app.core.time import DAY, Duration, Instant, slot_of
from app.detection.alert import Alert
from app.detection.config import DetectionConfig
from app.detection.detector import DetectorState, Loaders, check
from app.detection.flow.reference import LEAD, day_of
from app.detection.measured import MeasuredFlow, complete_until
from app.detection.meter_faults import detect_silence, without_error_codes
from app.detection.night_flow import Nights
from app.detection.night_rise import HISTORY, LoadNights
from app.forecasting.days import tabulate
from app.forecasting.forecast import CONTEXT
from app.forecasting.model import Method, Model
from app.forecasting.training import train
from app.metering import zone
from app.metering.throughput import flow_in_supply
from app.metering.zone_data import ZoneData

NEIGHBOURS_LEAD = CONTEXT + 2 * DAY  # before a replay, for its first residual scale


class Replay(NamedTuple):
    alerts: list[Alert]  # oldest first
    checked: Duration  # for how much of the period the flow could be checked


def replay(
    data: ZoneData,
    start: Instant,
    end: Instant,
    config: DetectionConfig,
    method: Method = "default",
    neighbours: Sequence[MeasuredFlow] = (),
    their_nights: Callable[[], Sequence[Nights]] = tuple,
) -> Replay:
    """The alerts that would have been raised live in a past period.

    Each step is tested only on the steps before it. `neighbours` begin `NEIGHBOURS_LEAD` earlier.
    """
    state, since = DetectorState(live_since=start), slot_of(start - LEAD)
    readings = without_error_codes(data.between(since - CONTEXT, end), config)
    for series in readings.meter_series:
        detect_silence(state.alerts, series, start, end - 1, config)
    until = complete_until(readings, end) or since
    measured = MeasuredFlow.of(readings, since - CONTEXT, max(until, since))

    @cache
    def load_nights() -> Nights:
        first = max(slot_of(start) - HISTORY * DAY, slot_of(zone.oldest(data)))
        flow = flow_in_supply(zone.metered(data, first, until))
        return Nights.of(first, flow, data.calendar.timezone)

    def loaders(model: Model | None) -> Loaders:
        nights = LoadNights(load_nights, their_nights)
        return Loaders(lambda: model, data.between, nights, lambda start, end: neighbours)

    checked = 0
    for model, first, last in _models(data, since, until, method, config):
        checked += check(state, measured, loaders(model), first, last, config)
    alerts = (alert for alert in state.alerts if alert.overlaps(start, None))
    return Replay(sorted(alerts, key=lambda alert: alert.raised), checked)


def _models(
    data: ZoneData, since: Instant, until: Instant, method: Method, config: DetectionConfig
) -> Iterator[tuple[Model | None, Instant, Instant]]:
    """A replay's models, each from earlier readings and with the period that it serves.

    A model is fitted again once the history has grown by much. In between it is only updated.
    """
    model, training_due = None, 0
    while since < until:
        day = day_of(since, data.calendar.timezone)
        origin = day - LEAD
        if model and day < training_due:
            recent = data.between(origin - CONTEXT, origin)
            demand = zone.demand(recent, origin - CONTEXT, origin)
            model = model.updated(tabulate(recent, demand, model.step))
        else:
            with suppress(NotReady):
                model = train(data, origin, method=method).model
                training_due = day + min(day - zone.oldest(data), config.replay_retraining)
        stop = min(day + (config.replay_updating if model else DAY), until)
        yield model, since, stop
        since = stop
