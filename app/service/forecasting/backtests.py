"""Backtests of stored zones."""

from collections.abc import Callable

from app.forecasting.evaluation.backtest import backtest
from app.forecasting.training import TRAINING_SPAN
from app.service.catalog import zones
from app.service.ingestion import zone_data
from app.store.engine.database import Database


def backtest_zone(
    database: Database, name: str, origins: int, *, progress: Callable[[int, int], None]
) -> dict:
    with database.read() as connection:
        zone = zones.find(connection, name)
        end = zone_data.latest(connection, zone)
        data = zone_data.load(connection, zone, end - TRAINING_SPAN, end)
    return backtest(data, origins=origins, progress=progress)
