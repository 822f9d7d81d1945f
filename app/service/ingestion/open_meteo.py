"""Fetching the weather of zones that have coordinates."""

import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import httpx
import numpy as np
import orjson
import pandas as pd
import structlog

from app import clock
from app.core.errors import NotReady, root_cause
from app.core.names import normal_name
from app.core.time import DAY, HOUR, MINUTE, SECOND, WEEK, Instant, date_of
from app.forecasting.training import TRAINING_SPAN
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import weather, zone_data
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.settings import Settings
from app.store.catalog import due
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Database
from app.store.ingestion import weather as stored_weather

REFRESH = 3 * HOUR  # 1,000 zones then stay within the free service's 10,000 calls a day
PAST_DAYS = 6  # the archive lags by about five
MOST_PAST_DAYS = 92  # that the forecast call gives, on every plan
PERIOD_OF_A_CALL = 70 * DAY  # of two measures: a call for longer counts as several
CALLS_A_ROUND = 10  # with a round every ten seconds, within the free service's 5,000 an hour
LONGEST_REASON = 200  # characters
TIMEOUT_SECONDS = 20
LONGEST_REPLY = 16 * 2**20
MEASURES = {"temperature_2m": "temperature", "precipitation": "rain"}

log = structlog.get_logger()


class FetchFailed(Exception):
    """Its message never holds the URL, which holds the key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def fetch_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """A round ends when its calls are spent. One failure spends them, to spare the service."""
    with runtime.database.read() as connection:
        names = due.for_weather(connection, clock.now(), CALLS_A_ROUND, REFRESH)
    calls = 0.0
    for name in names:
        if calls >= CALLS_A_ROUND or not leading():
            return
        calls += fetch(runtime.database, runtime.settings, name)


def fetch(database: Database, settings: Settings, name: str) -> float:
    """Returns the calls that Open-Meteo counts for it. A failure counts as a whole round's."""
    now, zone = clock.now(), zones.get(database, name)
    failures, problem, calls = 0, None, 0.0
    forecast_url, archive_url = urls(settings)
    try:
        ages = [now // DAY - day for day in _missing_days(database, zone, now)]
        past_days = max((age for age in ages if age <= MOST_PAST_DAYS), default=PAST_DAYS)
        table = _get(settings, zone, forecast_url, past_days=past_days, forecast_days=9)
        weather.save(database, [zone], table, fetched=True)
        calls += _counted_calls(table)
        if ages and (missing := _missing_days(database, zone, now)):
            first, last = date_of(missing[0]).isoformat(), date_of(missing[-1]).isoformat()
            table = _get(settings, zone, archive_url, start_date=first, end_date=last)
            weather.save(database, [zone], table, fetched=True)
            calls += _counted_calls(table)
    except FetchFailed as error:
        problem = str(error)
        if calls and error.status == HTTPStatus.FORBIDDEN:  # asking again soon would not help
            problem += f" Without its archive, only the last {MOST_PAST_DAYS} days are fetched."
        else:
            failures, calls = zone.state.weather_failures + 1, CALLS_A_ROUND
            log.warning("weather failed", zone=name, problem=problem)
            metrics.JOB_FAILURES.labels("weather").inc()
    wait = min(REFRESH, MINUTE * 2 ** (failures - 1)) if failures else REFRESH
    with database.write() as connection:
        result = {"weather_failures": failures, "weather_problem": problem}
        stored_zones.note(connection, zone.id, **result, weather_due=now + wait)
    return calls


def urls(settings: Settings) -> tuple[str, str]:
    """Those of the forecast and of the archive. The free host takes no key."""
    base = settings.weather_url.rstrip("/")
    if settings.weather_key:
        base = base.replace("//api.open-meteo.com", "//customer-api.open-meteo.com")
    archive = base.replace("api.open-meteo.com", "archive-api.open-meteo.com")
    return f"{base}/v1/forecast", f"{archive}/v1/archive"


def _counted_calls(hourly: pd.DataFrame) -> float:
    return max(len(hourly) * HOUR / PERIOD_OF_A_CALL, 1)


def _missing_days(database: Database, zone: Zone, now: Instant) -> list[int]:
    """The past days, counted from 1970, that training would use and that lack a measure."""
    with database.read() as connection:
        try:
            newest = zone_data.newest(connection, zone)
        except NotReady:
            return []
        oldest = zone_data.oldest(connection, zone, newest - TRAINING_SPAN)
        stored = stored_weather.between(connection, zone.id, oldest - DAY, now)
    known = (stored.times[~np.isnan(one)] // DAY for one in (stored.temperature, stored.rain))
    wanted = np.arange(oldest // DAY, min(newest + WEEK + DAY, now - PAST_DAYS * DAY) // DAY + 1)
    return np.setdiff1d(wanted, np.intersect1d(*known)).tolist()


def _get(settings: Settings, zone: Zone, url: str, **period: Any) -> pd.DataFrame:
    query = period | {
        "latitude": zone.settings.latitude,
        "longitude": zone.settings.longitude,
        "hourly": ",".join(MEASURES),
        "timezone": "GMT",
        "timeformat": "unixtime",
    }
    if key := settings.weather_key.get_secret_value() if settings.weather_key else None:
        query["apikey"] = key
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    try:
        with httpx.stream("GET", url, params=query, timeout=TIMEOUT_SECONDS) as reply:
            for chunk in reply.iter_bytes():
                body += chunk
                if time.monotonic() > deadline or len(body) > LONGEST_REPLY:
                    raise FetchFailed("The weather service's reply did not end.")
        if not reply.is_success:
            status, reason = reply.status_code, _reason(body, key)
            raise FetchFailed(f"The weather service answered {status}{reason}.", status)
        table = pd.DataFrame(orjson.loads(body)["hourly"])
        measures = table[list(MEASURES)].astype(float).rename(columns=MEASURES)
        return measures.assign(time=table["time"].astype("int64") * SECOND)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise FetchFailed(f"The weather service did not answer ({root_cause(error)}).") from None
    except (KeyError, TypeError, ValueError):
        raise FetchFailed("The weather service's reply is not hourly weather.") from None


def _reason(body: bytes, key: str | None) -> str:
    """What the service says of an error, in brackets, and never with the key."""
    try:
        reason = normal_name(orjson.loads(body)["reason"]).replace("\0", "").rstrip(".")
    except (AttributeError, KeyError, TypeError, ValueError):
        return ""
    return f" ({(reason.replace(key, 'the key') if key else reason)[:LONGEST_REASON]})"
