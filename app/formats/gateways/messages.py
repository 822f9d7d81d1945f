"""A message's readings, as lists of whatever the sender put in each place."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import ReadOptions, Rejection, shown
from app.formats.limits import MAX_NAME, check_meter_count, check_row_count
from app.formats.text import factorize
from app.formats.validation import UnvalidatedReadings
from app.formats.values.date_order import DateOrderDetector
from app.formats.values.numbers import is_blank, number_candidates
from app.formats.values.times import NO_TIME, Times, from_epoch, read_times

ABSENT = object()  # a value that was left out, which is not the same as null
METADATA_FIELDS = frozenset(["Quality", "quality", "DataType"])  # they describe the other fields


class Message(NamedTuple):
    rejected: list[Rejection]
    rows: Sequence[int] = ()
    names: Sequence[Any] = ()
    times: Sequence[Any] = ()
    values: Sequence[Any] = ()
    qualities: Sequence[Any] = ()  # may be empty if no reading has one


def series_name(measurement: str, tags: dict[str, Any]) -> str:
    """What stands before the field in the id of a Telegraf or InfluxDB meter."""
    name = measurement
    for key in sorted(tags):
        if key != "host" and len(name) <= MAX_NAME:
            name = f"{name}.{tags[key]}"
    # Cut short, a name is still too long, but is cheap to repeat for each field.
    return (str(tags["meter"]) if "meter" in tags else name)[: MAX_NAME + 1]


def read_message(
    message: Message, options: ReadOptions, times: Times | None = None
) -> UnvalidatedReadings:
    """A format that states the unit of its times gives `times` already read."""
    check_row_count(len(message.rows))
    try:
        names = list(map(str.strip, message.names))
    except TypeError:
        names = [_name(name, options) for name in message.names]
    meters, meter = factorize(names)
    check_meter_count(len(meters))
    rows, values = np.fromiter(message.rows, np.int64), _numbers(message.values)
    time, local = times or _times(message.times, options)
    readings = UnvalidatedReadings(meters, rows, meter, time, local, values, message.rejected)
    readings.reject(time == NO_TIME, lambda place: _not_a_time(message.times[place]))
    if kinds := set(map(type, message.qualities)) - {type(None)}:
        # Mixed kinds are spelled first: true equals 1, and a list cannot be hashed.
        alike = kinds in ({str}, {bool}, {int})
        codes = message.qualities if alike else list(map(_quality_code, message.qualities))
        distinct, code = factorize(codes)
        readings.set_qualities(list(map(_quality_code, distinct)), code)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        _read_non_number(readings, place, message.values[place])
    return readings


def _name(name: object, options: ReadOptions) -> str:
    if name is None:
        return options.meter or ""
    return str(name).strip() if type(name) in (str, int) else ""


def _quality_code(sent: object) -> str | None:
    return sent if sent is None or isinstance(sent, str) else shown(sent).lower()


def _not_a_time(sent: object) -> str:
    return "the time is missing" if sent is None else f"{shown(sent)} is not a time"


def _times(sent: Sequence[Any], options: ReadOptions) -> Times:
    kinds = set(map(type, sent))
    if kinds <= {int, float}:
        return Times(from_epoch(_numbers(sent)), np.zeros(len(sent), bool))
    if kinds != {str}:
        sent = [str(time) if type(time) in (str, int, float) else "" for time in sent]
    distinct, place = factorize(sent)
    cells = [text.replace("\n", " ") for text in distinct]
    time, local = read_times(cells, options.date_order)
    if options.date_order is None and (time == NO_TIME).any():
        detector = DateOrderDetector()
        detector.feed(cells)
        with suppress(BadInput):  # a gateway would drop the whole batch: reject its rows instead
            time, local = read_times(cells, detector.decide(None))
    return Times(time[place], local[place])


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
