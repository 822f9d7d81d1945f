"""The alerts that the live rules would have raised in a past period."""

from contextlib import suppress

from app.demand.alarms.alert import Alert
from app.demand.alarms.rules import Watch, advance
from app.demand.alarms.yardstick import LEAD, day_of
from app.demand.model import Method
from app.demand.record import Record
from app.demand.time import DAY, Instant, slot_of
from app.demand.training import train
from app.errors import NotReady

RETRAIN = 30 * DAY


def replay(
    record: Record,
    start: Instant,
    end: Instant,
    *,
    sensitivity: float = 1.0,
    method: Method = "default",
) -> list[Alert]:
    """A day at a time. Within a day, each step is judged only by those before it."""
    watch, model, due = Watch(start, slot_of(start - LEAD)), None, 0
    for day in range(day_of(watch.judged, record.calendar.timezone), end, DAY):
        if day >= due:
            with suppress(NotReady):
                model, due = train(record, day - LEAD, method=method).model, day + RETRAIN
        now = min(day + DAY, end) - 1
        known = record.between(watch.needs_from(now), now + 1)
        advance(watch, known, record.between, model, now, sensitivity)
    return watch.alerts
