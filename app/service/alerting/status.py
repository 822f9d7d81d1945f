"""What the live round notes of a zone for the overview. Flows are in m3/h, volumes in m3."""

from typing import Any

import numpy as np

from app.core.errors import NotReady
from app.core.time import SLOT, Instant
from app.detection.detector import DetectorState
from app.detection.measured import Measured
from app.detection.reference import day_of
from app.forecasting.forecast import forecast
from app.forecasting.model import Model
from app.metering import zone as zone_maths
from app.metering.zone_data import ZoneData
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.ingestion import zone_data
from app.store.engine.database import Database


def outlook(
    database: Database, zone: Zone, data: ZoneData, model: Model | None, now: Instant
) -> dict[str, Any]:
    """The newest reading's time, and today's and tomorrow's volume or why there is none."""
    status: dict[str, Any] = {"newest_reading": zone_maths.newest(data)}
    try:
        if model and status["newest_reading"]:
            volume = forecast(model, data, now).volume
        else:  # the long way, which says what is lacking
            with database.read() as connection:
                status["newest_reading"] = zone_data.newest(connection, zone)
            volume = forecasts.issue(database, zone, now).forecast.volume
        return status | {"today": float(volume[0]), "tomorrow": float(volume[1])}
    except NotReady as problem:
        return status | {"problem": str(problem)}


def present(watch: DetectorState, measured: Measured | None) -> dict[str, float]:
    """The newest flow, and the forecast that it was judged against."""
    if not measured or np.isnan(measured.flow[-1]):
        return {}
    slot = measured.start + SLOT * (len(measured.flow) - 1)
    status = {"flow": float(measured.flow[-1])}
    if reference := watch.references.get(day_of(slot, measured.timezone)):
        status["expected"] = float(reference.expected[reference.steps(slot, slot).start])
    return status
