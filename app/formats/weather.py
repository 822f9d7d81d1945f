"""Observed and forecast weather, from a file or JSON."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

import numpy as np
import pandas as pd

from app.core.errors import BadInput
from app.core.time import DAY
from app.formats.batch import Account, Batch, Column, Question, ReadOptions, Rejection, Verdict
from app.formats.gateways.json_payloads import load_json, read_objects, rows_of
from app.formats.headers import header_key
from app.formats.limits import MAX_KEYS, MAX_WHOLE_BODY, check_row_count, check_size
from app.formats.tables.column_mapping import map_columns
from app.formats.tables.file_types import is_json, open_sheets
from app.formats.tables.files import read_rows
from app.formats.tables.header_detection import find_table
from app.formats.text import size_of
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.validation import validate, validate_in_batches

# A little past the records measured on Earth. Wind may be in m/s or km/h.
RANGES = {"temperature": (-90, 60), "rain": (0, 2000), "humidity": (0, 105), "wind": (0, 410)}

_AHEAD = 366 * DAY
_WORDS = {
    "temperature": "temp temperature2m airtemperature temperatur temperatuur temperatura 气温 温度",
    "rain": "rainfall precipitation precip regen niederschlag neerslag pluie lluvia pioggia 降水量",
    "humidity": "relativehumidity relativehumidity2m luftfeuchte humidite humedad umidita 湿度",
    "wind": "windspeed windspeed10m windgeschwindigkeit windsnelheid vent viento vento 风速",
}
_NAMES = {word: name for name, words in _WORDS.items() for word in (name, *words.split())}
# A unit, as it ends a title that has lost its punctuation.
_OUR_UNIT = re.compile(r"((deg)?c|celsius|mm)$")
_OTHER_UNIT = re.compile(r"((deg)?[fk]|fahrenheit|kelvin|in|inch|inches|cm|imperial)$")
_NO_COLUMN = f"The weather needs a time and at least one of: {', '.join(RANGES)}."


def read_weather(source: BinaryIO, options: ReadOptions) -> tuple[pd.DataFrame, list[Rejection]]:
    """One row for each time, oldest first. A bad value is rejected, the rest of its row kept.

    The table's attrs hold the body's Account, under "account".
    """
    check_size(size_of(source), MAX_WHOLE_BODY, "Weather")
    options = replace(options, meter=None, prefix="")
    if is_json(source, options.encoding):
        kinds = map(_in_range, _from_json(source, options))
        batches: Iterator[Batch] = (validate(kind, options, _AHEAD) for kind in kinds)
    else:
        batches = validate_in_batches(map(_in_range, _from_file(source, options)), options, _AHEAD)
    found: dict[str, dict[int, float]] = {name: {} for name in RANGES}
    rejected: list[Rejection] = []
    account = Account()
    for batch in batches:
        rejected += batch.rejected
        account = batch.account
        for place, name in enumerate(batch.meters):
            rows = (batch.meter == place) & ~np.isnan(batch.value)
            found[name] |= zip(batch.time[rows].tolist(), batch.value[rows].tolist(), strict=True)
        check_row_count(max(len(rejected), *map(len, found.values())))
    table = pd.DataFrame({name: pd.Series(found[name], dtype=float) for name in RANGES})
    table = table.sort_index().reset_index(names="time")
    table = table.astype({"time": np.int64})
    table.attrs["account"] = account
    return table, sorted(set(rejected))


def _from_file(source: BinaryIO, options: ReadOptions) -> Iterator[UnvalidatedReadings]:
    table = find_table(open_sheets(source, options.encoding), options)
    names = {place: name for place, title in enumerate(table.header) if (name := _name_of(title))}
    if not names:
        raise BadInput(f"{_NO_COLUMN} Name them in a header row.")
    _refuse_twice(names.values())
    for place, name in names.items():  # a unit may have a row of its own
        for row in table.title_rows:
            _check_unit(f"{name} {row[place]}")
    try:
        yield from read_rows(table, map_columns(table, options, names), options)
    except Question as question:
        if question.option == "name_columns":
            raise BadInput(f"{question.doubt} Weather is of one place: send its rows.") from None
        raise


def _from_json(source: BinaryIO, options: ReadOptions) -> Iterator[UnvalidatedReadings]:
    rows, envelope = rows_of(load_json(source, options.encoding))
    keys = dict.fromkeys(key for row in rows if type(row) is dict for key in row)
    time = next((key for key in keys if header_key(key) in ("time", "timestamp")), "time")
    names = {key: name for key in islice(keys, MAX_KEYS) if (name := _name_of(key))}
    if not names and keys.keys() - {time}:
        raise BadInput(f"{_NO_COLUMN} Send a list of such objects.")
    _refuse_twice(names.values())
    for key, name in names.items():
        filled = [{key: None} | row if type(row) is dict else row for row in rows]
        readings = read_objects(filled, envelope, ("", time, key), replace(options, meter=name))
        columns = readings.account.columns
        columns[:] = [Column(one.name, "value") if one.name in names else one for one in columns]
        yield readings


def _refuse_twice(names: Collection[str]) -> None:
    if len(set(names)) < len(names):
        raise BadInput("Two columns hold the same kind of weather. Keep one of them.")


def _name_of(title: str) -> str | None:
    _check_unit(title)
    return _NAMES.get(_OUR_UNIT.sub("", header_key(title)))


def _check_unit(title: str) -> None:
    """A cool day in °F, and any rain in inches, would pass for possible values."""
    bare, units = _OTHER_UNIT.subn("", header_key(re.sub(r"[][()]", "", title)))
    if "°F" in title or "(inch" in title or (units and _NAMES.get(bare) in ("temperature", "rain")):
        raise BadInput("Give temperature in °C and rain in mm.")


def _in_range(readings: UnvalidatedReadings) -> UnvalidatedReadings:
    for place, name in enumerate(readings.meters):
        for unit in set(readings.unit[readings.meter == place]) - {None}:
            _check_unit(f"{name} {unit}")
        low, high = RANGES[name]
        wrong = (readings.meter == place) & ((readings.value < low) | (readings.value > high))
        readings.reject(wrong, f"the {name} is not between {low} and {high}")
    readings.unit[:] = None
    readings.present &= readings.verdict != Verdict.BAD
    return readings
