"""Backtests of stored zones."""

from collections.abc import Callable

from app.demand.backtest import backtest
from app.demand.training import TRAINING_SPAN
from app.service import records, zones
from app.store.database import Database


def backtest_zone(
    database: Database, name: str, origins: int, *, progress: Callable[[int, int], None]
) -> dict:
    with database.read() as connection:
        zone = zones.find(connection, name)
        end = records.latest(connection, zone)
        record = records.load(connection, zone, end - TRAINING_SPAN, end)
    return backtest(record, origins=origins, progress=progress)
