"""A file of readings as a zone's data, with no database."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from app.core.calendar import Calendar
from app.core.errors import BadInput
from app.formats.batch import Batch, ReadOptions, Rejection
from app.formats.readings import read_readings
from app.formats.tables.files import Unnamed
from app.formats.weather import read_weather
from app.metering.zone_data import MeterSeries, Weather, ZoneData
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion.ingest import Receipt
from app.store.readings import is_good

LISTED_METERS = 20


def zone_data_of(
    source: BinaryIO, options: ReadOptions, meter: MeterSettings, calendar: Calendar
) -> tuple[ZoneData, Receipt]:
    """`options.meter` picks one meter, if the file holds several."""
    options = replace(options, units_of=lambda names: dict.fromkeys(names, meter.unit))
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
    name = _chosen(batches, options.meter)
    times, values = np.hstack([_samples(batch, name, meter) for batch in batches])[:, ::-1]
    # Of one instant given twice the later row stands, as when it is stored.
    instants, last = np.unique(times.astype(np.int64), return_index=True)
    past = instants <= options.arrived
    series = MeterSeries(meter.meter(name), instants[past], values[last][past])
    if np.isnan(series.values).all():
        raise BadInput(
            f"Every reading of {name!r} has bad quality or no value, or is in the future. "
            "If its quality code 0 means good, as in OPC UA, remove that column."
        )
    return ZoneData((series,), calendar), receipt


def weather_of(source: BinaryIO, options: ReadOptions) -> tuple[Weather, list[Rejection]]:
    table, rejected = read_weather(source, options)
    return Weather(*(table[name].to_numpy() for name in ("time", "temperature", "rain"))), rejected


def _chosen(batches: Iterable[Batch], wanted: str | None) -> str:
    names = sorted({name for batch in batches for name in batch.meters if name})
    if wanted in names:
        return wanted
    if wanted is None and len(names) == 1:
        return names[0]
    absent = f"The file holds no reading of {wanted!r}. " if wanted else ""
    listed = ", ".join(names[:LISTED_METERS]) + ", and more" * (len(names) > LISTED_METERS)
    raise BadInput(f"{absent}Choose one of the file's meters with --meter: {listed}.")


def _samples(batch: Batch, name: str, meter: MeterSettings) -> np.ndarray:
    rows = np.array([one == name for one in batch.meters], bool)[batch.meter]
    values = np.where(is_good(batch.verdict, meter.quality == "ua"), batch.value, np.nan)
    return np.stack([batch.time[rows], values[rows]])
