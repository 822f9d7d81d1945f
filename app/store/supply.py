"""Reservoirs, tariffs and dated prices."""

from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from app.core.time import Period
from app.store import bulk, tables
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import prices
from app.supply.tariff import LONGEST_PRICE, DatedPrices


class Described(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]


class Catalog:
    """A table of names and their settings."""

    def __init__(self, table: sa.Table) -> None:
        self._table = table

    def every(self, connection: Connection) -> list[Described]:
        found = all_of(Described, connection.execute(sa.select(*self._table.c[Described._fields])))
        return sorted(found, key=lambda one: one.name)

    def save(self, connection: Connection, name: str, settings: dict[str, Any]) -> None:
        insert = upsert(connection, self._table).values(name=name, settings=settings)
        changed = {"settings": settings}
        connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=changed))

    def delete(self, connection: Connection, name: str) -> None:
        connection.execute(self._table.delete().where(self._table.c.name == name))


reservoirs, tariffs = Catalog(tables.reservoirs), Catalog(tables.tariffs)

_PRICE = np.dtype([("time", "i8"), ("end", "i8"), ("price", "f8")])


def checked_versions(connection: Connection) -> dict[str, str | None]:
    query = sa.select(tables.reservoirs.c.name, tables.reservoirs.c.checked_version)
    return {row.name: row.checked_version for row in connection.execute(query)}


def note_checked(connection: Connection, name: str, version: str | None) -> None:
    update = tables.reservoirs.update().where(tables.reservoirs.c.name == name)
    connection.execute(update.values(checked_version=version))


def prices_in(connection: Connection, tariff_id: int, period: Period) -> DatedPrices:
    """Those that hold at some time in the period."""
    start, end = period
    query = sa.select(prices.c.time, prices.c.end, prices.c.price).order_by(prices.c.time)
    query = query.where(_beginning(tariff_id, (start - LONGEST_PRICE, end)), prices.c.end > start)
    rows = np.array(list(map(tuple, connection.execute(query))), _PRICE)
    return DatedPrices(rows["time"], rows["end"], rows["price"])


def add_prices(connection: Connection, tariff_id: int, dated: DatedPrices) -> None:
    rows = zip(*(column.tolist() for column in dated), strict=True)
    bulk.insert(connection, prices.name, [(tariff_id, *row) for row in rows])


def delete_prices(connection: Connection, tariff_id: int, period: Period) -> int:
    """Remove those that begin in the period, and say how many went."""
    return connection.execute(prices.delete().where(_beginning(tariff_id, period))).rowcount


def _beginning(tariff_id: int, period: Period) -> sa.ColumnElement:
    start, end = period
    return (prices.c.tariff_id == tariff_id) & (prices.c.time >= start) & (prices.c.time < end)
