"""What the live round notes of a zone for the overview. Flows are in m3/h, volumes in m3."""

from typing import Any

import numpy as np

from app.demand import zone as zone_maths
from app.demand.alarms.measured import Measured
from app.demand.alarms.rules import Watch
from app.demand.alarms.yardstick import day_of
from app.demand.forecast import forecast
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import SLOT, Instant
from app.errors import NotReady
from app.service import forecasts, records
from app.service.zones import Zone
from app.store.database import Database


def outlook(
    database: Database, zone: Zone, record: Record, model: Model | None, now: Instant
) -> dict[str, Any]:
    """The newest reading's time, and today's and tomorrow's volume or why there is none."""
    status: dict[str, Any] = {"newest_reading": zone_maths.newest(record)}
    try:
        if model and status["newest_reading"]:
            volume = forecast(model, record, now).volume
        else:  # the long way, which says what is lacking
            with database.read() as connection:
                status["newest_reading"] = records.newest(connection, zone)
            volume = forecasts.issue(database, zone, now).forecast.volume
        return status | {"today": float(volume[0]), "tomorrow": float(volume[1])}
    except NotReady as problem:
        return status | {"problem": str(problem)}


def present(watch: Watch, measured: Measured | None) -> dict[str, float]:
    """The newest flow, and the forecast that it was judged against."""
    if not measured or np.isnan(measured.flow[-1]):
        return {}
    slot = measured.start + SLOT * (len(measured.flow) - 1)
    status = {"flow": float(measured.flow[-1])}
    if yardstick := watch.yardsticks.get(day_of(slot, measured.timezone)):
        status["expected"] = float(yardstick.expected[yardstick.steps(slot, slot).start])
    return status
