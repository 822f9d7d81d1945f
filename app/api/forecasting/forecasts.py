"""The forecast, as a profile and as a series."""

import gzip
import hashlib
import threading
from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal

import numpy as np
from cachetools import LRUCache, cached
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import READ, ZoneName, runtime_of
from app.api.common.periods import instant
from app.api.common.replies import Json, Time, rounded
from app.core.time import Instant, moment_of, moments_of, slot_of
from app.core.units import to_m3h
from app.forecasting.sums import Estimate
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.forecasting.forecasts import Issued
from app.store.engine.database import Database

router = APIRouter(tags=["forecasts"], dependencies=[READ])

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_BODIES: LRUCache[tuple, bytes | memoryview] = LRUCache(64 * 2**20, getsizeof=len)
_BODIES_LOCK = threading.Lock()

Start = Annotated[
    str,
    Query(max_length=64, description="An instant, a date or `latest`. By default, now."),
]
Offset = Annotated[
    float,
    Query(
        ge=-20, le=20, description="What if it is so many degrees Celsius warmer from the start?"
    ),
]
Curve = Annotated[list[float], Field(min_length=288, max_length=288)]
REVERSE_FLOW = "What is expected to run back out of the zone. Absent if the week has none."


class Heading(BaseModel):
    zone: str
    unit: str
    timezone: str
    model: int
    issued: Time
    start: Time
    newest_reading: Time
    stale: bool = Field(description="The meters have been silent or stuck for over 26 hours.")
    sound: bool = Field(description="False if the model failed validation: its report says why.")
    weather: Literal["full", "partial", "none"]


class Peak(BaseModel):
    time: Time
    flow: float


class Day(BaseModel):
    date: date
    weekday: str
    holiday: str | None
    volume: float = Field(description="Expected, in m3, less any reverse flow.")
    volume_p10: float = Field(description="Of the day's total, in m3.")
    volume_p90: float
    peak: Peak = Field(description="The slot with the highest expected flow.")
    flow: Curve = Field(description="The expected flow: max(0, base + correction).")
    reverse_flow: Curve | None = Field(None, description=REVERSE_FLOW)
    p10: Curve
    p50: Curve = Field(description="The median.")
    p90: Curve
    base: Curve
    correction: Curve = Field(description="The sum over weekdays j of weights[j] * errors[j].")
    weights: list[float]


class Profile(Heading):
    days: list[Day]
    errors: list[Curve] = Field(description="Each weekday's recent error, Monday first.")


class Point(BaseModel):
    time: Time
    flow: float = Field(description="The expected flow.")
    reverse_flow: float | None = Field(None, description=REVERSE_FLOW)
    p10: float
    p50: float = Field(description="The median.")
    p90: float


class Series(Heading):
    points: list[Point]


@router.get("/v1/zones/{zone}/forecast", response_model=Profile)
def read_profile(
    request: Request, zone: ZoneName, start: Start = "", temperature_offset: Offset = 0
) -> Response:
    """Seven days of 288 slots in the zone's local time."""
    return cached_reply(request, zone, start, temperature_offset, _profile)


@router.get("/v1/zones/{zone}/forecast/series", response_model=Series)
def read_series(
    request: Request, zone: ZoneName, start: Start = "", temperature_offset: Offset = 0
) -> Response:
    """2016 instants, five minutes apart."""
    return cached_reply(request, zone, start, temperature_offset, _series)


def issue(database: Database, zone: Zone, start: str, now: Instant, offset: float) -> Issued:
    if start == "latest":
        return forecasts.issue(database, zone, "latest", offset)
    origin = instant(start, zone.settings.timezone) if start else now
    return forecasts.issue(database, zone, origin, offset)


def cached_reply(
    request: Request, name: str, start: str, offset: float, shape: Callable[..., dict], *more: int
) -> Response:
    """The forecast's heading, with the fields that `shape(issued, *more)` gives."""
    database, slot = runtime_of(request).database, slot_of(clock.now())
    zone = zones.get(database, name)
    # While this stays the same, so does the forecast.
    state = (name, zone.state.version, start, offset, slot, *more)
    etag = f'W/"{hashlib.blake2s(repr(state).encode(), digest_size=12).hexdigest()}"'
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)

    # Compressed here, and not by the middleware, so that each poll need not do it again.
    if compressed := "gzip" in request.headers.get("accept-encoding", ""):
        headers |= {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}

    @cached(_BODIES, key=lambda: (database, shape, state, compressed), lock=_BODIES_LOCK)
    def body() -> bytes | memoryview:
        issued = issue(database, zone, start, slot, offset)
        plain = Json(_heading(issued) | shape(issued, *more)).body
        return gzip.compress(plain, compresslevel=1) if compressed else plain

    return Response(body(), 200, headers, Json.media_type)


def _heading(issued: Issued) -> dict[str, Any]:
    settings = issued.zone.settings
    return {
        "zone": issued.zone.name,
        "unit": settings.unit,
        "timezone": settings.timezone,
        "model": issued.model,
        "issued": moment_of(issued.issued, settings.timezone),
        "start": moment_of(issued.start, settings.timezone),
        "newest_reading": moment_of(issued.newest_reading, settings.timezone),
        "stale": issued.stale,
        "sound": issued.passed_validation,
        "weather": issued.forecast.weather,
    }


def _profile(issued: Issued) -> dict[str, Any]:
    forecast, unit = issued.forecast, to_m3h(issued.zone.settings.unit)
    flows = _by_direction(Estimate(forecast.flow, forecast.p10, forecast.p50, forecast.p90)) | {
        name: getattr(forecast, name) for name in ("base", "correction", "errors", "peak_flow")
    }
    curves = {name: rounded(flow / unit, like=forecast.p90 / unit) for name, flow in flows.items()}
    volumes = {
        name: rounded(getattr(forecast, name), like=forecast.volume)
        for name in ("volume", "volume_p10", "volume_p90")
    }
    errors, peak_flows = curves.pop("errors"), curves.pop("peak_flow")
    peak_times = moments_of(forecast.peak_time.tolist(), issued.zone.settings.timezone)
    days = [
        {
            "date": day,
            "weekday": WEEKDAYS[day.weekday()],
            "holiday": forecast.holidays[index],
            **{name: volume[index] for name, volume in volumes.items()},
            "peak": {"time": peak_times[index], "flow": peak_flows[index]},
            **{name: curve[index] for name, curve in curves.items()},
            "weights": forecast.weights[index].round(9).tolist(),
        }
        for index, day in enumerate(forecast.dates)
    ]
    return {"days": days, "errors": errors}


def _series(issued: Issued) -> dict[str, Any]:
    forecast, settings = issued.forecast, issued.zone.settings
    unit = to_m3h(settings.unit)
    curves = {
        name: rounded(flow / unit, like=forecast.p90 / unit).tolist()
        for name, flow in _by_direction(forecast.sums.slots).items()
    }
    reverse_flow = curves.pop("reverse_flow", [])
    times = moments_of(forecast.times.tolist(), settings.timezone)
    points = [
        {"time": time, "flow": flow, "p10": p10, "p50": p50, "p90": p90}
        for time, flow, p10, p50, p90 in zip(times, *curves.values(), strict=True)
    ]
    for slot, flow in enumerate(reverse_flow):
        points[slot]["reverse_flow"] = flow
    return {"points": points}


def _by_direction(net: Estimate) -> dict[str, np.ndarray]:
    """The forward flow and its band, and beside them the reverse flow if there is any."""
    forward = {name: np.maximum(flow, 0) for name, flow in net._asdict().items()}
    reverse = forward["flow"] - net.flow
    return forward | ({"reverse_flow": reverse} if reverse.any() else {})
