"""A message's readings, as lists of whatever the sender put in each place."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import Account, Batch, Column, ReadOptions, Rejection, shown
from app.formats.limits import MANY, check_meter_count, check_row_count
from app.formats.text import factorize
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.values.date_order import DateOrderDetector
from app.formats.values.numbers import is_blank, number_candidates
from app.formats.values.times import NO_TIME, Times, from_epoch, read_formatted, read_times

ABSENT = object()  # a value that was left out, which is not the same as null
_FEW = 10  # rows that overwrite others are corrections, however small the batch
_LARGEST_TIME = 2**53  # a float holds every whole number up to this


class Message(NamedTuple):
    rejected: list[Rejection]
    rows: Sequence[int] = ()
    names: Sequence[Any] = ()
    times: Sequence[Any] = ()
    values: Sequence[Any] = ()
    statements: Sequence[tuple[str, Sequence[Any]]] = ()  # a role, and each reading's word on it
    columns: Sequence[Column] = ()


def read_message(
    message: Message,
    options: ReadOptions,
    meters_of: Callable[[UnvalidatedReadings], list[str]],
    unit_of: Callable[[str], str | None],
    *,
    in_milliseconds: bool = False,
) -> UnvalidatedReadings:
    """`meters_of` gives the meter for each name that was sent, and `unit_of` the unit in one."""
    check_row_count(len(message.rows))
    names = message.names
    if set(map(type, names)) != {str}:
        names = [_name(name, options) for name in names]
    meters, meter = factorize(names)
    check_meter_count(len(meters))
    rows, values = np.fromiter(message.rows, np.int64), _numbers(message.values)
    if in_milliseconds:
        times = Times.of(np.array(message.times, float).clip(0, _LARGEST_TIME).astype(np.int64))
    else:
        times = _times(message.times, options)
    account = Account(list(dict.fromkeys(message.columns)))
    readings = UnvalidatedReadings(meters, rows, meter, *times, values, account, message.rejected)
    readings.rename(meters_of(readings))
    readings.reject(times.time == NO_TIME, lambda place: _not_a_time(message.times[place]))
    for role, sent in message.statements:
        # Mixed kinds are spelled first: true equals 1, and a list cannot be hashed.
        alike = set(map(type, sent)) - {type(None)} in ({str}, {bool}, {int}, set())
        distinct, code = factorize(sent if alike else list(map(spelled, sent)))
        readings.describe(role, list(map(spelled, distinct)), code)
    if any(units := list(map(unit_of, meters))):
        readings.describe("unit", units, meter)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        _read_non_number(readings, place, message.values[place])
    return readings


def reject_overwritten(batch: Batch) -> Batch:
    """Name the rows that later ones overwrite, if many do. A gateway drops a refused batch."""
    if len(pairs := batch.overwritten()) <= max(_FEW, MANY * len(batch.time)):
        return batch
    rejected = {
        Rejection(row, f"row {later} gives its meter another value at the same time")
        for row, later in batch.row[pairs].tolist()
    }
    kept = np.delete(np.arange(len(batch.time)), pairs[:, 0])
    return batch.take(kept, sorted(rejected.union(batch.rejected)))


def on_as_one(values: list[Any]) -> list[Any]:
    """A gateway also sends its pumps' on and off."""
    if bool not in set(map(type, values)):
        return values
    return [int(value) if type(value) is bool else value for value in values]


def _name(name: object, options: ReadOptions) -> str:
    if name is None:
        return options.meter or ""
    return str(name) if type(name) in (str, int) else ""


def spelled(sent: object) -> str | None:
    return sent if sent is None or isinstance(sent, str) else shown(sent).lower()


def _not_a_time(sent: object) -> str:
    return "the time is missing" if sent is None else f"{shown(sent)} is not a time"


def _times(sent: Sequence[Any], options: ReadOptions) -> Times:
    kinds = set(map(type, sent))
    if kinds <= {int, float} and not options.time_format:
        return Times.of(from_epoch(_numbers(sent)))
    if kinds != {str}:
        sent = [str(time) if type(time) in (str, int, float) else "" for time in sent]
    distinct, place = factorize(sent)
    cells = [text.replace("\n", " ") for text in distinct]
    if options.time_format:
        times = read_formatted(cells, options.time_format)
    elif (
        NO_TIME in (times := read_times(cells, options.date_order)).time and not options.date_order
    ):
        detector = DateOrderDetector()
        detector.feed(cells)
        with suppress(BadInput):  # a gateway would drop the whole batch: reject its rows instead
            times = read_times(cells, detector.decide(None))
    return Times(*(column[place] for column in times))


def _numbers(values: Sequence[Any]) -> np.ndarray:
    if set(map(type, values)) <= {int, float}:
        with suppress(OverflowError):
            return np.array(values, float)
    return np.array([_number(value) for value in values], float)


def _number(value: Any) -> float:
    if type(value) not in (int, float, str) or (type(value) is str and "_" in value):
        return np.nan
    try:
        return float(value)
    except OverflowError:
        return np.inf
    except ValueError:
        found = set(number_candidates(value).values())
        return found.pop() if len(found) == 1 else np.nan


def _read_non_number(readings: UnvalidatedReadings, place: int, value: Any) -> None:
    if isinstance(value, dict) and isinstance(name := value.get("Name", value.get("name")), str):
        readings.set_state(place, name)  # PI Web API's digital state
    elif value is None or (isinstance(value, str) and is_blank(value)):
        readings.set_state(place, None)
    elif isinstance(value, str):
        readings.set_text(place, value)
    elif value is ABSENT:
        readings.reject_one(place, "the value is missing")
    else:
        readings.reject_one(place, readings.not_a_number(place, value))
