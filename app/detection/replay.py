"""The alerts that the live rules would have raised in a past period."""

from contextlib import suppress

from app.core.errors import NotReady
from app.core.time import DAY, Instant, slot_of
from app.detection.alert import Alert
from app.detection.detector import DetectorState, advance
from app.detection.reference import LEAD, day_of
from app.forecasting.model import Method
from app.forecasting.training import train
from app.metering.zone_data import ZoneData

RETRAIN = 30 * DAY


def replay(
    data: ZoneData,
    start: Instant,
    end: Instant,
    *,
    sensitivity: float = 1.0,
    method: Method = "default",
) -> list[Alert]:
    """A day at a time. Within a day, each step is judged only by those before it."""
    watch, model, due = DetectorState(start, slot_of(start - LEAD)), None, 0
    for day in range(day_of(watch.judged, data.calendar.timezone), end, DAY):
        if day >= due:
            with suppress(NotReady):
                model, due = train(data, day - LEAD, method=method).model, day + RETRAIN
        now = min(day + DAY, end) - 1
        known = data.between(watch.needs_from(now), now + 1)
        advance(watch, known, data.between, model, now, sensitivity)
    return watch.alerts
