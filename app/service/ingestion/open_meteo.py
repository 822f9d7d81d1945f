"""Fetching the weather of zones that have coordinates."""

import time
from collections.abc import Callable
from typing import Any

import httpx
import numpy as np
import orjson
import pandas as pd
import structlog

from app import clock
from app.core.errors import NotReady, root_cause
from app.core.time import DAY, HOUR, MINUTE, SECOND, WEEK, Instant, Period, moment_of
from app.forecasting.training import TRAINING_SPAN
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import weather, zone_data
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.settings import Settings
from app.store import weather as stored_weather
from app.store import zones as stored_zones
from app.store.engine.database import Database
from app.store.zones import ZoneState

REFRESH = 3 * HOUR  # 1,000 zones then stay within the free service's 10,000 calls a day
PAST_DAYS = 6  # the archive lags by about five
TIMEOUT_SECONDS = 20
LONGEST_REPLY = 16 * 2**20
MEASURES = {"temperature_2m": "temperature", "precipitation": "rain"}

log = structlog.get_logger()


class FetchFailed(Exception):
    """Its message never holds the URL, which holds the key."""


def fetch_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """One failure ends the round, so that a service in trouble is not pressed."""
    now = clock.now()
    due = [zone for zone in zones.every(runtime.database) if _is_due(zone, now)]
    for zone in sorted(due, key=lambda zone: (zone.weather_failures, zone.weather_due)):
        if not leading() or not fetch(runtime.database, runtime.settings, zone.name):
            return


def _is_due(zone: ZoneState, now: Instant) -> bool:
    # Readings that were backfilled since the last fetch need the weather of their days.
    backfilled = not zone.weather_failures and zone.meters_changed > zone.weather_due - REFRESH
    return zone.settings["latitude"] is not None and (now >= zone.weather_due or backfilled)


def fetch(database: Database, settings: Settings, name: str) -> bool:
    now, zone = clock.now(), zones.get(database, name)
    failures, problem, base = 0, None, settings.weather_url.rstrip("/")
    try:
        coming = _get(settings, zone, f"{base}/v1/forecast", past_days=PAST_DAYS, forecast_days=9)
        weather.save(database, zone, coming, fetched=True)
        if missing := _missing_days(database, zone, now):
            archive = base.replace("api.open-meteo.com", "archive-api.open-meteo.com")
            first, last = (moment_of(day).date().isoformat() for day in missing)
            past = _get(settings, zone, f"{archive}/v1/archive", start_date=first, end_date=last)
            weather.save(database, zone, past, fetched=True)
    except FetchFailed as error:
        failures, problem = zone.state.weather_failures + 1, str(error)
        log.warning("weather failed", zone=name, problem=problem)
        metrics.JOB_FAILURES.labels("weather").inc()
    wait = min(REFRESH, MINUTE * 2 ** (failures - 1)) if failures else REFRESH
    with database.write() as connection:
        result = {"weather_failures": failures, "weather_problem": problem}
        stored_zones.note(connection, zone.id, **result, weather_due=now + wait)
    return not failures


def _missing_days(database: Database, zone: Zone, now: Instant) -> Period | None:
    """The first and the last past day that training would use, and that lacks a measure."""
    with database.read() as connection:
        try:
            newest = zone_data.newest(connection, zone)
        except NotReady:
            return None
        oldest = zone_data.oldest(connection, zone, newest - TRAINING_SPAN)
        stored = stored_weather.between(connection, zone.id, oldest - DAY, now)
    known = (stored.times[~np.isnan(one)] // DAY for one in (stored.temperature, stored.rain))
    wanted = np.arange(oldest // DAY, min(newest + WEEK + DAY, now - PAST_DAYS * DAY) // DAY + 1)
    days = np.setdiff1d(wanted, np.intersect1d(*known))
    return (int(days[0]) * DAY, int(days[-1]) * DAY) if len(days) else None


def _get(settings: Settings, zone: Zone, url: str, **period: Any) -> pd.DataFrame:
    query = period | {
        "latitude": zone.settings.latitude,
        "longitude": zone.settings.longitude,
        "hourly": ",".join(MEASURES),
        "timezone": "GMT",
        "timeformat": "unixtime",
    }
    if settings.weather_key:
        query["apikey"] = settings.weather_key.get_secret_value()
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    try:
        with httpx.stream("GET", url, params=query, timeout=TIMEOUT_SECONDS) as reply:
            if not reply.is_success:
                raise FetchFailed(f"The weather service answered {reply.status_code}.")
            for chunk in reply.iter_bytes():
                body += chunk
                if time.monotonic() > deadline or len(body) > LONGEST_REPLY:
                    raise FetchFailed("The weather service's reply did not end.")
        table = pd.DataFrame(orjson.loads(body)["hourly"])
        measures = table[list(MEASURES)].astype(float).rename(columns=MEASURES)
        return measures.assign(time=table["time"].astype("int64") * SECOND)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FetchFailed(f"The weather service did not answer ({root_cause(error)}).") from None
    except (KeyError, TypeError, ValueError):
        raise FetchFailed("The weather service's reply is not hourly weather.") from None
