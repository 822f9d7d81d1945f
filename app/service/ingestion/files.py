"""A file of readings as a zone's data, with no database."""

from collections import defaultdict
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pandas as pd

from app.core.calendar import Calendar
from app.core.errors import BadInput
from app.core.time import Instant
from app.formats.batch import ReadOptions, Rejection
from app.formats.readings import read_readings
from app.formats.tables.files import Unnamed
from app.formats.weather import read_weather
from app.metering.zone_data import Meter, MeterSeries, Weather, ZoneData
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion.ingest import Receipt
from app.store.ingestion.readings import is_good

LISTED_METERS = 20


def zone_data_of(
    source: BinaryIO, options: ReadOptions, meter: MeterSettings, calendar: Calendar
) -> tuple[ZoneData, Receipt]:
    """`options.meter` picks one meter, if the file holds several."""
    found, receipt = _read_series(source, options, meter)
    series = found[_chosen(sorted(found), options.meter)]
    if np.isnan(series.values).all():
        raise _unusable(repr(series.meter.id))
    return ZoneData((series,), calendar), receipt


def zones_of(
    source: BinaryIO, options: ReadOptions, meter: MeterSettings, calendar: Calendar
) -> tuple[dict[str, ZoneData], Receipt]:
    """Each of the file's meters as a zone of its own."""
    found, receipt = _read_series(source, options, meter)
    if all(np.isnan(series.values).all() for series in found.values()):
        raise _unusable("the file")
    return {name: ZoneData((series,), calendar) for name, series in found.items()}, receipt


def weather_of(source: BinaryIO, options: ReadOptions) -> tuple[Weather, list[Rejection]]:
    table, rejected = read_weather(source, options)
    return Weather(*(table[name].to_numpy() for name in ("time", "temperature", "rain"))), rejected


def _read_series(
    source: BinaryIO, options: ReadOptions, meter: MeterSettings
) -> tuple[dict[str, MeterSeries], Receipt]:
    options = replace(
        options, units_given=[None], units_of=lambda names: dict.fromkeys(names, meter.unit)
    )
    try:
        batches = list(read_readings(source, replace(options, meter=None)))
    except Unnamed:
        source.seek(0)
        batches = list(read_readings(source, replace(options, meter=options.meter or "meter")))
    receipt = Receipt()
    for batch in batches:
        receipt.count(batch)
    if not receipt.accepted:
        why = "".join(f" Row {row}: {reason}" for row, reason in receipt.rejected[:1])
        raise BadInput(f"The file holds no reading.{why}")
    if receipt.account.stamp and "stamp" not in meter.model_fields_set:
        meter = meter.model_copy(update={"stamp": receipt.account.stamp})
    parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    for batch in batches:
        values = np.where(is_good(batch.verdict, meter.quality == "ua"), batch.value, np.nan)
        rows_by_meter = pd.Series(values).groupby(batch.meter).indices
        for place, name in enumerate(batch.meters):
            rows = rows_by_meter[place]
            parts[name].append(np.stack([batch.time[rows], values[rows]]))
    found = {name: _series(meter.meter(name), parts[name], options.arrived) for name in parts}
    return found, receipt


def _series(meter: Meter, parts: list[np.ndarray], now: Instant) -> MeterSeries:
    """From arrays of times over values, in the file's order."""
    times, values = np.hstack(parts)[:, ::-1]
    # Of one instant given twice the later row stands, as when it is stored.
    instants, last = np.unique(times.astype(np.int64), return_index=True)
    return MeterSeries(meter, instants[instants <= now], values[last][instants <= now])


def _unusable(what: str) -> BadInput:
    return BadInput(
        f"Every reading of {what} has bad quality or no value, or is in the future. "
        "If its quality code 0 means good, as in OPC UA, remove that column."
    )


def _chosen(names: list[str], wanted: str | None) -> str:
    if wanted in names:
        return wanted
    if wanted is None and len(names) == 1:
        return names[0]
    absent = f"The file holds no reading of {wanted!r}. " if wanted else ""
    listed = ", ".join(names[:LISTED_METERS]) + ", and more" * (len(names) > LISTED_METERS)
    raise BadInput(f"{absent}Choose one of the file's meters with --meter: {listed}.")
