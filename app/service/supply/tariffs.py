"""Tariffs and their dated prices."""

from dataclasses import dataclass

import numpy as np

from app.core.errors import NotFound, NotReady
from app.core.time import Period
from app.service.catalog.keys import Key
from app.service.supply import reservoirs
from app.service.supply.schemas import TariffSettings
from app.store import supply
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time
from app.supply.config import STEP
from app.supply.tariff import DatedPrices, step_prices


@dataclass(frozen=True)
class Tariff:
    id: int
    name: str
    settings: TariffSettings


def every(database: Database, key: Key) -> list[Tariff]:
    """A key that is limited to zones sees the tariffs of the reservoirs that it sees."""
    used = {site.settings.tariff for site in reservoirs.seen_by(database, key)}
    with database.read() as connection:
        stored = supply.tariffs.every(connection)
    return [_tariff(one) for one in stored if key.zones is None or one.name in used]


def get(database: Database, name: str) -> Tariff:
    with database.read() as connection:
        return _find(connection, name)


def users(database: Database, name: str) -> list[reservoirs.Site]:
    return [site for site in reservoirs.every(database) if site.settings.tariff == name]


def put(database: Database, name: str, settings: TariffSettings) -> bool:
    """Create or replace the tariff, which keeps its dated prices. Say whether it is new."""
    with database.write() as connection:
        one_at_a_time(connection)
        is_new = all(tariff.name != name for tariff in supply.tariffs.every(connection))
        supply.tariffs.save(connection, name, settings.model_dump(mode="json"))
        return is_new


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        one_at_a_time(connection)
        _find(connection, name)
        sites = reservoirs.by_name(connection).values()
        if using := ", ".join(site.name for site in sites if site.settings.tariff == name):
            raise NotReady(f"Tariff {name!r} is used by {using}. Take it out of there first.")
        supply.tariffs.delete(connection, name)


def save_prices(database: Database, name: str, dated: DatedPrices) -> int:
    """Store them in place of those that they cover, and say how many those were."""
    with database.write() as connection:
        one_at_a_time(connection)
        tariff_id = _find(connection, name).id
        replaced = sum(supply.delete_prices(connection, tariff_id, run) for run in dated.runs())
        supply.add_prices(connection, tariff_id, dated)
        return replaced


def delete_prices(database: Database, tariff: Tariff, period: Period) -> int:
    with database.write() as connection:
        return supply.delete_prices(connection, tariff.id, period)


def dated_prices(database: Database, tariff: Tariff, period: Period) -> DatedPrices:
    with database.read() as connection:
        return supply.prices_in(connection, tariff.id, period)


def prices_at(database: Database, tariff: Tariff, times: np.ndarray) -> np.ndarray:
    """The price of a kWh in each of a plan's steps."""
    settings = tariff.settings
    periods = [(period.weekly(), period.price) for period in settings.periods]
    dated = dated_prices(database, tariff, (int(times[0]), int(times[-1]) + STEP))
    return step_prices(times, settings.timezone, settings.price, periods, dated)


def _find(connection: Connection, name: str) -> Tariff:
    for stored in supply.tariffs.every(connection):
        if stored.name == name:
            return _tariff(stored)
    raise NotFound(f"There is no tariff {name!r}. PUT /v1/tariffs/{{id}} makes one.")


def _tariff(stored: supply.Described) -> Tariff:
    return Tariff(stored.id, stored.name, TariffSettings(**stored.settings))
