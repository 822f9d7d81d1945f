"""Dated electricity prices, from a file or JSON."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO, Literal, NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY
from app.formats.batch import Question, ReadOptions, Rejection, shown
from app.formats.gateways.json_payloads import load_json, read_objects, rows_of
from app.formats.limits import MAX_WHOLE_BODY, check_row_count, check_size
from app.formats.tables.column_mapping import map_columns
from app.formats.tables.file_types import is_json, open_sheets
from app.formats.tables.files import read_rows
from app.formats.tables.header_detection import find_table
from app.formats.text import size_of
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.validation import validate_in_batches

PriceUnit = Literal["kWh", "MWh", "cents"]
_DIVISORS: dict[PriceUnit, int] = {"kWh": 1, "MWh": 1000, "cents": 100}
# In order: "ct/kWh" is in cents.
_UNIT_WORDS: dict[PriceUnit, str] = {
    "MWh": "mwh",
    "cents": r"(?<![a-z])((euro?)?(cents?|ct)|pence|[öø]re|rp|[cp](?=[\W_]*kwh))(?![a-z])|¢",
    "kWh": "kwh",
}
_AHEAD = 5 * 366 * DAY
_OUT_OF_SCALE = 20  # times the tariff's standard price


class Prices(NamedTuple):
    times: np.ndarray  # oldest first, each once
    prices: np.ndarray  # of a kWh
    rejected: list[Rejection]


def read_prices(
    source: BinaryIO, options: ReadOptions, unit: PriceUnit | None, standard: float
) -> Prices:
    """Without a `unit`, the header's is taken. Without that, prices must be near the `standard`."""
    check_size(size_of(source), MAX_WHOLE_BODY, "A table of prices")
    read = _from_json if is_json(source, options.encoding) else _from_file
    title, rows = read(source, replace(options, meter="price", units_given=["price"]))
    found: dict[int, float] = {}
    rejected, units = [], {title}
    for batch in validate_in_batches(rows, options, _AHEAD):
        rejected += batch.rejected
        units.update(batch.account.stated_units.values())
        priced = ~np.isnan(batch.value)
        found |= zip(batch.time[priced].tolist(), batch.value[priced].tolist(), strict=True)
        check_row_count(max(len(rejected), len(found)))
    times = sorted(found)
    prices = np.array([found[time] for time in times])
    written = " ".join(units).lower()
    stated = (name for name, words in _UNIT_WORDS.items() if re.search(words, written))
    unit = unit or next(stated, None) or _unstated_unit(prices, standard)
    return Prices(np.array(times, np.int64), prices / _DIVISORS[unit], sorted(rejected))


def _from_file(source: BinaryIO, options: ReadOptions) -> tuple[str, Iterable[UnvalidatedReadings]]:
    table = find_table(open_sheets(source, options.encoding), options)
    mapping = map_columns(table, options)
    if len(mapping.values) > 1:
        names = " and ".join(shown(column.name) for column in mapping.values[:2])
        raise BadInput(f"Several columns hold numbers, such as {names}. Choose with columns=.")
    titles = (row[mapping.values[0].place] for row in (table.header, *table.title_rows))
    return " ".join(titles), read_rows(table, mapping, options)


def _from_json(source: BinaryIO, options: ReadOptions) -> tuple[str, Iterable[UnvalidatedReadings]]:
    rows, envelope = rows_of(load_json(source, options.encoding))
    if not all(type(row) is dict and "price" in row for row in rows):
        raise BadInput('Send {"prices": [{"time": ..., "price": ...}]}, or a CSV or xlsx file.')
    return "", [read_objects(rows, envelope, ("", "time", "price"), options)]


def _unstated_unit(prices: np.ndarray, standard: float) -> PriceUnit:
    """Prices of a MWh that passed for those of a kWh would outweigh every other hour."""
    if (
        len(prices)
        and standard
        and (usual := np.median(abs(prices))) > _OUT_OF_SCALE * abs(standard)
    ):
        doubt = f"The prices are about {usual:g}, and the tariff's own is {standard:g} for a kWh."
        raise Question(f"{doubt} Are they in MWh, cents or kWh?", "unit", list(_DIVISORS))
    return "kWh"
