"""Backtests of stored zones."""

from collections.abc import Callable
from typing import NamedTuple

from app.core.time import Instant
from app.forecasting.evaluation.backtest import STRIDE, backtest
from app.forecasting.training import TRAINING_SPAN
from app.service.catalog import zones
from app.service.ingestion import zone_data
from app.store.engine.database import Database


class Options(NamedTuple):
    origins: int
    start: Instant | None
    end: Instant | None
    forecasts: bool  # whether to keep those of the zone's method


def backtest_zone(
    database: Database, name: str, options: Options, *, progress: Callable[[int, int], None]
) -> dict:
    origins, start, end, forecasts = options
    with database.read() as connection:
        zone = zones.find(connection, name)
        until = zone_data.latest(connection, zone)
        if end is not None:
            until = min(until, end)
        if start is not None:
            until = min(until, start + origins * STRIDE)
        since = until if start is None else min(start, until)
        data = zone_data.load(connection, zone, since - TRAINING_SPAN, until)
    return backtest(
        data,
        origins=origins,
        start=start,
        end=end,
        forecasts_of=zone.settings.method if forecasts else None,
        progress=progress,
    )
