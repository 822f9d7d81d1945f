"""A message's readings, as lists of whatever the sender put in each place, to a draft."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from app.core.errors import BadInput, TooLarge
from app.formats.batch import ReadOptions, Rejection, shown
from app.formats.limits import MAX_NAME, MAX_WHOLE_ROWS
from app.formats.unvalidated import Draft, drafted, numbered
from app.formats.validation import check_meter_count
from app.formats.values.date_order import Dates
from app.formats.values.numbers import is_blank, readings_of
from app.formats.values.times import NO_TIME, Times, from_epoch, read_times

ABSENT = object()  # a value that was left out, which is not the same as null
NOT_READINGS = frozenset(["Quality", "quality", "DataType"])  # fields that describe the others


@dataclass
class Sent:
    rows: Sequence[int]
    names: Sequence[Any]
    times: Sequence[Any]
    values: Sequence[Any]
    qualities: Sequence[Any] = ()  # empty if no reading has one
    rejected: list[Rejection] = field(default_factory=list)


def check_row_count(count: int) -> None:
    if count > MAX_WHOLE_ROWS:
        raise TooLarge(f"The body holds more than {MAX_WHOLE_ROWS:,} rows. Send it in parts.")


def series_name(measurement: str, tags: dict[str, Any]) -> str:
    """What stands before the field in the id of a Telegraf or InfluxDB meter."""
    name = measurement
    for key in sorted(tags):
        if key != "host" and len(name) <= MAX_NAME:
            name = f"{name}.{tags[key]}"
    # Cut short, a name is still too long, but is cheap to repeat for each field.
    return (str(tags["meter"]) if "meter" in tags else name)[: MAX_NAME + 1]


def message_draft(sent: Sent, options: ReadOptions, times: Times | None = None) -> Draft:
    check_row_count(len(sent.rows))
    try:
        names = list(map(str.strip, sent.names))
    except TypeError:
        names = [_name(name, options) for name in sent.names]
    meters, meter = numbered(names)
    check_meter_count(len(meters))
    rows = np.fromiter(sent.rows, np.int64, len(sent.rows))
    time, local = times or _times(sent.times, options)
    draft = drafted(meters, rows, meter, time, local, _numbers(sent.values))
    draft.rejected = sent.rejected
    draft.reject(time == NO_TIME, lambda place: _not_a_time(sent.times[place]))
    if kinds := set(map(type, sent.qualities)) - {type(None)}:
        draft.read_qualities(sent.qualities if kinds == {str} else _codes(sent.qualities, kinds))
    for place in np.flatnonzero(np.isnan(draft.value)).tolist():
        _read_odd_value(draft, place, sent.values[place])
    return draft


def _name(name: object, options: ReadOptions) -> str:
    if name is None:
        return options.meter or ""
    return str(name).strip() if type(name) in (str, int) else ""


def _codes(qualities: Sequence[Any], kinds: set[type]) -> list[str | None]:
    if kinds == {bool}:
        return list(map({True: "true", False: "false"}.get, qualities))
    if kinds == {int}:
        return [None if q is None else str(q) for q in qualities]
    return [q if q is None or isinstance(q, str) else shown(q).lower() for q in qualities]


def _not_a_time(sent: object) -> str:
    return "the time is missing" if sent is None else f"{shown(sent)} is not a time"


def _times(sent: Sequence[Any], options: ReadOptions) -> Times:
    kinds = set(map(type, sent))
    if kinds <= {int, float}:
        return Times(from_epoch(_numbers(sent)), np.zeros(len(sent), bool))
    texts = (
        sent if kinds == {str} else [str(t) if type(t) in (str, int, float) else "" for t in sent]
    )
    distinct, place = numbered(texts)
    cells = (
        [text.replace("\n", " ") for text in distinct] if "\n" in "".join(distinct) else distinct
    )
    time, local = read_times(cells, options.date_order)
    if options.date_order is None and (time == NO_TIME).any():
        dates = Dates()
        dates.see(cells)
        with suppress(BadInput):  # a gateway would drop the whole batch: reject its rows instead
            time, local = read_times(cells, dates.decide(None))
    return Times(time[place], local[place])


def _numbers(values: Sequence[Any]) -> np.ndarray:
    if set(map(type, values)) <= {int, float}:
        with suppress(OverflowError):
            return np.array(values, float)
    return np.array([_number(value) for value in values], float)


def _number(value: Any) -> float:
    if type(value) is float:
        return value
    if type(value) is int:
        return value if abs(value) < 1e300 else np.inf
    if type(value) is not str or "_" in value:
        return np.nan
    try:
        return float(value)
    except ValueError:
        found = set(readings_of(value).values())
        return found.pop() if len(found) == 1 else np.nan


def _read_odd_value(draft: Draft, place: int, value: Any) -> None:
    if isinstance(value, dict) and isinstance(name := value.get("Name", value.get("name")), str):
        draft.read_state(place, name)  # PI Web API's digital state
    elif value is None or (isinstance(value, str) and is_blank(value)):
        draft.read_state(place, None)
    elif isinstance(value, str):
        draft.read_text(place, value)
    elif value is ABSENT:
        draft.drop(place, "the value is missing")
    else:
        draft.drop(place, draft.not_a_number(place, value))
