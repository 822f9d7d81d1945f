"""A zone's flow for drawing: in columns, and to the few digits that a chart can show."""

from datetime import date
from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from app.api.common.access import READ, Service, TheZone, ZoneName
from app.api.common.periods import When
from app.api.common.replies import Json, Time, rounded
from app.api.forecasting.exports import long_period
from app.api.forecasting.forecasts import Heading, Peak, Start, cached_reply
from app.api.ingestion.demand import FLAG_NAMES
from app.core.time import HOUR, MINUTE, SLOT, moment_of
from app.core.units import to_m3h
from app.formats.exports.tables import Step, intervals
from app.metering.throughput import throughput_of
from app.metering.zone import Flag
from app.service.forecasting.forecasts import Issued
from app.service.ingestion import demand

router = APIRouter(tags=["charts"], dependencies=[READ])

DIGITS = 4


class DemandChart(BaseModel):
    unit: str
    oldest_reading: Time | None
    newest_reading: Time | None
    start: Time
    minutes: list[int] = Field(description="Each interval's length. They follow on from `start`.")
    flow: list[float | None] = Field(description="Without meters' faults, unless all of it is one.")
    low: list[float | None] = Field(description="Of its slots. Empty at a step of 5 minutes.")
    high: list[float | None]
    flag: list[str | None] = Field(description="If cleaning used none of it, the commonest reason.")


class WholeDay(BaseModel):
    date: date
    holiday: str | None
    start: Time
    volume: float = Field(description="In m3.")
    volume_p10: float
    volume_p90: float
    peak: Peak
    flow: list[float] = Field(description="By slot of real time, so a day may have 276 or 300.")


class ForecastChart(Heading):
    flow: list[float] = Field(description="By slot, from `start`.")
    p10: list[float]
    p90: list[float]
    days: list[WholeDay] = Field(description="The first is as measured up to `start`.")


@router.get("/v1/zones/{zone}/demand/chart", response_model=DemandChart)
def read_demand_chart(
    service: Service, zone: TheZone, start: When = None, end: When = None, step: Step = "5"
) -> Response:
    """Mean flows over intervals of local time: by default, of the week up to the newest reading."""
    settings = zone.settings
    found = demand.between(service.database, zone, *long_period(service.database, zone, start, end))
    first, after = intervals(found.times, settings.timezone, step)
    interval = np.arange(len(first)).repeat(after - first)
    passed = pd.Series(throughput_of(found)).groupby(interval)
    mean = passed.mean().fillna(pd.Series(found.flow).groupby(interval).mean())
    low, high = ([], []) if step == "5" else (passed.min(), passed.max())
    flows = {
        name: np.array(values, float) / to_m3h(settings.unit)
        for name, values in {"flow": mean, "low": low, "high": high}.items()
    }
    scale = np.array(passed.mean()) / to_m3h(settings.unit)  # a spike must not cost the digits
    counts = np.zeros((len(first), len(Flag)), int)
    np.add.at(counts, (interval, found.flag), 1)
    flags = np.where(counts[:, Flag.USED], Flag.USED, counts.argmax(axis=1))
    oldest, newest = demand.extent(service.database, zone) or (None, None)
    return Json(
        {
            "unit": settings.unit,
            "oldest_reading": oldest and moment_of(oldest, settings.timezone),
            "newest_reading": newest and moment_of(newest, settings.timezone),
            "start": moment_of(found.start, settings.timezone),
            "minutes": (after - first) * SLOT // MINUTE,
            **{name: rounded(values, scale, DIGITS + 1) for name, values in flows.items()},
            "flag": [FLAG_NAMES[flag] for flag in flags.tolist()],
        }
    )


@router.get("/v1/zones/{zone}/forecast/chart", response_model=ForecastChart)
def read_forecast_chart(
    request: Request,
    zone: ZoneName,
    start: Start = "",
    hours: Annotated[int, Query(ge=1, le=168, description="Under 168, `days` is empty.")] = 168,
) -> Response:
    """The forecast's series, and its seven whole days."""
    return cached_reply(request, zone, start, 0, _columns, hours)


def _columns(issued: Issued, hours: int) -> dict[str, Any]:
    series = issued.forecast.series / to_m3h(issued.zone.settings.unit)
    p10, flow, p90 = rounded(series[:, : hours * HOUR // SLOT], digits=DIGITS)
    days = _whole_days(issued) if len(flow) == series.shape[1] else []
    return {"flow": flow, "p10": p10, "p90": p90, "days": days}


def _whole_days(issued: Issued) -> list[dict[str, Any]]:
    week, timezone = issued.forecast.whole_days(), issued.zone.settings.timezone
    first, after = intervals(week.times, timezone, "day")
    low, volume, high = rounded(week.sums.volumes(first, after))
    flow = week.sums.slots.flow / to_m3h(issued.zone.settings.unit)
    shown, days = rounded(flow, digits=DIGITS), []
    for day, (since, until) in enumerate(zip(first, after, strict=True)):
        peak = since + flow[since:until].argmax()
        days.append(
            {
                "date": week.dates[day],
                "holiday": week.holidays[day],
                "start": moment_of(int(week.times[since]), timezone),
                "volume": volume[day],
                "volume_p10": low[day],
                "volume_p90": high[day],
                "peak": {"time": moment_of(int(week.times[peak]), timezone), "flow": flow[peak]},
                "flow": shown[since:until],
            }
        )
    return days
