"""Zones and their meters as one table: a row for each meter of each zone."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from app.core.errors import BadInput, explain
from app.core.names import normal_name
from app.formats.tables.zone_table import COLUMNS, TERM_COLUMNS, ZONE_COLUMNS, ZoneRow
from app.service.catalog import meters, zones
from app.service.catalog.schemas import MeterSettings, Name, ZoneSettings
from app.service.catalog.zones import Setup
from app.store.engine.database import Database

METER_FIELDS = {"meter_unit": "unit", "kind": "kind", "stamp": "stamp"}  # by column
EXPORTED_PRECISION = 1e-7  # a CSV file holds eight digits

_NAME = TypeAdapter(Name)


def export(database: Database, names: Collection[str]) -> pd.DataFrame:
    """A zone's own settings stand on its first row only, so that each is edited in one place."""
    described = {meter.name: meter.settings for meter in meters.every(database)}
    rows = []
    for zone in (zone for zone in zones.every(database) if zone.name in names):
        settings = ZoneSettings.stored(zone.settings)
        own = settings.model_dump(include=set(ZONE_COLUMNS)) | {
            "groups": ", ".join(settings.groups)
        }
        for meter, term in settings.terms().items():
            measures = {column: described[meter][field] for column, field in METER_FIELDS.items()}
            rows.append({"zone": zone.name, "meter": meter} | term.model_dump() | measures | own)
            own = {}
    return pd.DataFrame(rows, columns=list(COLUMNS))


def setup_from(database: Database, rows: list[ZoneRow]) -> Setup:
    """The settings that the rows ask for. What has no column stays as it is stored."""
    stored = {zone.name: ZoneSettings.stored(zone.settings) for zone in zones.every(database)}
    spelled = {normal_name(name): name for name in stored}
    wanted = {}
    for name, its_rows in _grouped(_with_zone_names(rows), "zone").items():
        name = name if name in stored else spelled.get(name, name)
        with _blaming(its_rows[0], f"zone {name!r}"):
            if "/" in _NAME.validate_python(name) or name in (".", ".."):
                raise BadInput("A zone's name cannot hold a slash, or be only dots.")
            wanted[name] = _zone_settings(its_rows, stored.get(name)).of_zone(name)
    return Setup(wanted, _meter_settings(database, rows, wanted.values()))


def _with_zone_names(rows: list[ZoneRow]) -> Iterator[ZoneRow]:
    """A meter under a merged or empty cell belongs to the zone above."""
    zone = None
    for line, cells in rows:
        zone = cells["zone"] or (zone if cells.get("meter") else None)
        if not zone:
            raise BadInput(f"Line {line} names no zone.")
        yield ZoneRow(line, cells | {"zone": zone})


def _grouped(rows: Iterable[ZoneRow], column: str) -> dict[str, list[ZoneRow]]:
    groups: dict[str, list[ZoneRow]] = {}
    for row in rows:
        groups.setdefault(str(row.cells.get(column) or ""), []).append(row)
    return groups


@contextmanager
def _blaming(row: ZoneRow, subject: str) -> Iterator[None]:
    try:
        yield
    except (ValidationError, BadInput) as error:
        reason = explain(error.errors()) if isinstance(error, ValidationError) else error
        raise BadInput(f"Line {row.line}, {subject}: {reason}") from None


def _stated(rows: list[ZoneRow], column: str) -> Any:
    """The one value that these rows give, if any."""
    lines = {row.cells[column]: row.line for row in rows if row.cells.get(column) is not None}
    if len(lines) > 1:
        (one, line), (other, other_line), *_ = lines.items()
        raise BadInput(
            f"{column} is {one} on line {line} and {other} on line {other_line}. Give it once."
        )
    return next(iter(lines), None)


def _merged(old: dict[str, Any], rows: list[ZoneRow], columns: Iterable[str]) -> dict[str, Any]:
    """`old` with the values of those columns that the file has. An empty cell clears a field."""
    merged = dict(old)
    for column in (column for column in columns if column in rows[0].cells):
        new, was = _stated(rows, column), merged.pop(column, None)
        numbers = isinstance(new, float) and isinstance(was, float)
        if numbers and math.isclose(new, was, rel_tol=EXPORTED_PRECISION):
            merged[column] = was
        elif new is not None:
            merged[column] = new
    return merged


def _zone_settings(rows: list[ZoneRow], old: ZoneSettings | None) -> ZoneSettings:
    fields, columns = _merged(old.model_dump() if old else {}, rows, ZONE_COLUMNS), rows[0].cells
    if isinstance(groups := fields.get("groups"), str):
        fields["groups"] = [name for name in groups.replace(";", ",").split(",") if name.strip()]
    if "meter" in columns:
        fields["meters"] = _terms(rows, old)
    elif stray := next((name for name in (*TERM_COLUMNS, *METER_FIELDS) if name in columns), None):
        raise BadInput(f"The column {stray} needs a column named meter.")
    settings = ZoneSettings(**fields)
    return (
        settings.with_night_use_from(old.unit) if old and "night_use" not in columns else settings
    )


def _terms(rows: list[ZoneRow], old: ZoneSettings | None) -> dict[str, Any] | None:
    by_meter, known = _grouped(rows, "meter"), old.terms() if old else {}
    for line, cells in by_meter.pop("", []):
        if any(cells.get(column) for column in (*TERM_COLUMNS, *METER_FIELDS)):
            raise BadInput(f"Line {line} describes a meter, but names none.")
    terms = {}
    for name, its_rows in by_meter.items():
        if len(its_rows) > 1:
            lines = " and ".join(str(row.line) for row in its_rows[:2])
            raise BadInput(f"Meter {name!r} is on lines {lines}. A zone lists a meter once.")
        terms[name] = _merged(
            known[name].model_dump() if name in known else {}, its_rows, TERM_COLUMNS
        )
        if its_rows[0].cells.get("kind") == "level" and "coefficient" not in terms[name]:
            raise BadInput(f"Give the level {name!r} a coefficient: minus its tank's area in m2.")
    return terms or (old.meters if old else None)


def _meter_settings(
    database: Database, rows: list[ZoneRow], wanted: Collection[ZoneSettings]
) -> dict[str, MeterSettings]:
    """Of the meters that the rows describe. Here an empty cell changes nothing."""
    by_meter = {name: its_rows for name, its_rows in _grouped(rows, "meter").items() if name}
    stored = {meter.name: meter.settings for meter in meters.every(database, by_meter)}
    units: dict[str, set[str]] = {}
    for zone in wanted:
        for name in zone.terms():
            units.setdefault(name, set()).add(zone.unit)
    described = {}
    for name, its_rows in by_meter.items():
        with _blaming(its_rows[0], f"meter {name!r}"):
            cells = {field: _stated(its_rows, column) for column, field in METER_FIELDS.items()}
            stated = {field: value for field, value in cells.items() if value}
            if not (stored.get(name) or "unit" in stated or len(units[name]) == 1):
                raise BadInput("Its zones have different units, so give its meter_unit.")
            if stated:
                known = stored.get(name) or {"unit": min(units[name])}
                described[name] = MeterSettings(**known | stated)
    return described
