"""What the routes of leakage and volumes share: their zones, their days and their formats."""

from typing import Annotated, Any

import orjson
import pandas as pd
from fastapi import Depends, Response

from app.api.common.access import READ, ChosenZones, Service
from app.api.common.downloads import Format, table_download
from app.api.common.periods import instant, period
from app.api.common.replies import Json
from app.core.time import ALWAYS, day_at
from app.formats.exports.writers import as_json
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.store.catalog.zones import ZoneState


def _chosen_or_all(
    service: Service, key: Annotated[Key, READ], names: ChosenZones
) -> list[ZoneState]:
    visible = {zone.name: zone for zone in zones.every(service.database) if key.sees(zone.name)}
    if unknown := [name for name in names if name not in visible]:
        raise zones.missing(unknown[0])
    return [visible[name] for name in names or visible]


ChosenOrAll = Annotated[list[ZoneState], Depends(_chosen_or_all)]


def clock_of(chosen: list[ZoneState]) -> str:
    """The time zone in which a query's time becomes a date."""
    return chosen[0].settings["timezone"] if chosen else "UTC"


def day_of(text: str | None, timezone: str) -> int | None:
    return day_at(instant(text, timezone), timezone) if text else None


def days_of(start: str | None, end: str | None, timezone: str) -> tuple[int | None, int | None]:
    """The first day that the period touches, and the day after its last."""
    _, last = period(start, end, timezone, ALWAYS)
    return day_of(start, timezone), day_at(last - 1, timezone) + 1 if end else None


def table_reply(name: str, key: str, table: pd.DataFrame, format: Format, **about: Any) -> Response:
    """A file of that name or, in JSON, an object with the rows under `key`."""
    if format == "json":
        return Json({**about, key: orjson.Fragment(as_json(table))})
    return table_download(name, table, format, key)
