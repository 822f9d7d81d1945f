"""All zones at a glance: what the live round notes of each, and reading it back."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from app.core.errors import NotReady
from app.core.time import SLOT, Instant
from app.detection.measured import MeasuredFlow
from app.detection.reference import References, day_of
from app.forecasting.forecast import forecast
from app.forecasting.model import Model
from app.metering.zone import newest
from app.metering.zone_data import ZoneData
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.ingestion import zone_data
from app.store import alerts, models, zones
from app.store.engine.database import Database


class Status(NamedTuple):
    """It is stored as a zone's `status`."""

    newest_reading: Instant | None = None
    flow: float | None = None  # m3/h, as last measured
    expected: float | None = None  # m3/h, the reference forecast for then
    today: float | None = None  # m3, forecast
    tomorrow: float | None = None
    error: float | None = None  # per cent, of the last week's forecasts
    problem: str | None = None


def forecast_status(
    database: Database, zone: Zone, data: ZoneData, model: Model | None, now: Instant
) -> Status:
    """The newest reading's time, and today's and tomorrow's volume or why there is none."""
    newest_reading = newest(data)
    try:
        if model and newest_reading:
            volume = forecast(model, data, now).volume
        else:  # the long way, which says what is lacking
            with database.read() as connection:
                newest_reading = zone_data.newest(connection, zone)
            volume = forecasts.issue(database, zone, now).forecast.volume
        return Status(newest_reading, today=float(volume[0]), tomorrow=float(volume[1]))
    except NotReady as problem:
        return Status(newest_reading, problem=str(problem))


def with_flow(status: Status, measured: MeasuredFlow | None, references: References) -> Status:
    """With the newest flow, and the reference forecast that it was compared with."""
    if not measured or np.isnan(measured.flow[-1]):
        return status
    slot, expected = measured.start + SLOT * (len(measured.flow) - 1), None
    if reference := references.get(day_of(slot, measured.timezone)):
        expected = float(reference.expected[reference.steps(slot, slot).start])
    return status._replace(flow=float(measured.flow[-1]), expected=expected)


def status_of(zone: zones.ZoneState) -> Status:
    return Status(**zone.status or {})


def zones_with_alerts(database: Database) -> list[tuple[zones.ZoneState, list[alerts.StoredAlert]]]:
    """Every zone, with its standing alerts."""
    standing = defaultdict(list)
    with database.read() as connection:
        for alert in alerts.standing(connection):
            standing[alert.zone_id].append(alert)
        return [(zone, standing[zone.id]) for zone in zones.every(connection)]


def newest_times(database: Database) -> dict[str, dict[str, Instant]]:
    """When each zone's newest reading was taken, and its newest model made."""
    with database.read() as connection:
        every, trained = zones.every(connection), models.newest_times(connection)
    return {
        "reading": {zone.name: zone.watermark for zone in every if zone.watermark},
        "model": {zone.name: trained[zone.id] for zone in every if zone.id in trained},
    }
