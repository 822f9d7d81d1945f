"""Which zones each scheduled job has work for. The database picks them, however many there are."""

from collections.abc import Callable

import sqlalchemy as sa

from app.core.time import Duration, Instant
from app.store.catalog.zones import STATES, ZoneState
from app.store.engine.database import Connection
from app.store.records import all_of
from app.store.tables import models, zones

ByTimezone = Callable[[str], Instant]

_ZONE = STATES.selected_columns
_TIMEZONE = zones.c.settings["timezone"].as_string()
_NAMES = STATES.with_only_columns(zones.c.name)


def for_detection(connection: Connection, now: Instant, idle: Duration) -> list[ZoneState]:
    """Those with new readings or settings, and those that were last checked `idle` ago."""
    changed = _ZONE.slot_version.is_distinct_from(_ZONE.detected_version)
    query = STATES.having(changed | (sa.func.abs(now - _ZONE.detected_at) >= idle))
    return all_of(ZoneState, connection.execute(query.order_by(_ZONE.name), {"now": now}))


def for_forecast(connection: Connection, now: Instant, midnight: ByTimezone) -> list[str]:
    """Those whose forecast is outdated, or of another day. First come those without any."""
    changed = _ZONE.hour_version.is_distinct_from(_ZONE.forecast_version)
    query = _NAMES.having(changed | (_ZONE.issued_for != _local(connection, midnight)))
    query = query.order_by(_ZONE.issued_for > 0, _ZONE.name)
    return list(connection.scalars(query, {"now": now}))


def for_training(
    connection: Connection,
    most: int,
    *,
    last_night: ByTimezone,
    paused_since: Instant,
    retry_before: Instant,
    ahead_from: Instant,
) -> list[str]:
    """First those without a model, then changed ones, then those not trained since last night.

    A change counts once there has been no other after `paused_since`. A failed training is tried
    again if it began by `retry_before`. A time after `ahead_from` was noted by a wrong clock.
    """
    failed, retry = _ZONE.training_problem.is_not(None), _ZONE.trained_at <= retry_before
    broke = failed & _ZONE.trained_version.is_(None)
    changed = _ZONE.history != _ZONE.trained_history
    paused = sa.and_(
        *(
            (time <= paused_since) | (time > ahead_from)
            for time in (_ZONE.history_changed, _ZONE.meters_changed)
        )
    )
    nightly = _ZONE.trained_at < _local(connection, last_night)
    is_due = sa.case(
        (_ZONE.trained_at > ahead_from, True),
        (broke, retry),
        # Changes that never pause must not hold training off for ever.
        (changed, paused | (nightly & (_ZONE.trained_at > 0))),
        (failed & (_ZONE.version != _ZONE.trained_version), retry),
        else_=nightly,
    )
    has_model = sa.exists().where(models.c.zone_id == zones.c.id, models.c.accepted)
    query = (
        _NAMES.add_columns(broke).having(is_due).order_by(broke, has_model, ~changed, _ZONE.name)
    )
    found = connection.execute(query.limit(most)).all()
    # A zone whose training broke is tried alone, in case it is what kills the workers.
    return [name for name, broken in found if not broken] or [name for name, _ in found[:1]]


def for_weather(connection: Connection, now: Instant, most: int, refresh: Duration) -> list[str]:
    """Those with coordinates whose time has come, or that were backfilled since the last fetch."""
    fetched_at = _ZONE.weather_due - refresh
    backfilled = (_ZONE.weather_failures == 0) & (_ZONE.meters_changed > fetched_at)
    query = _NAMES.where(_ZONE.settings["latitude"].as_float().is_not(None))
    query = query.having((_ZONE.weather_due <= now) | backfilled)
    query = query.order_by(_ZONE.weather_failures, _ZONE.weather_due, _ZONE.name)
    return list(connection.scalars(query.limit(most)))


def _local(connection: Connection, time_in: ByTimezone) -> sa.ColumnElement:
    """For each zone, that time in its own time zone."""
    timezones = {"UTC", *connection.scalars(sa.select(_TIMEZONE).distinct())}
    times = {name: sa.literal(time_in(name), sa.BigInteger) for name in sorted(timezones)}
    return sa.case(times, value=_TIMEZONE)
