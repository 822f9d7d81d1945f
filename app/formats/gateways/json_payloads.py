"""The JSON of Diurnal, Kepware and Telegraf, told apart by its keys."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import orjson

from app.core.errors import BadInput, TooLarge
from app.formats.batch import Batch, ReadOptions, Rejection, shown
from app.formats.gateways.messages import (
    ABSENT,
    Message,
    on_as_one,
    read_message,
    reject_overwritten,
    spelled,
)
from app.formats.gateways.series import Metrics, series_of
from app.formats.headers import (
    DESCRIPTIONS,
    column_as,
    is_direction,
    role_of,
    role_of_flag,
    words_of,
)
from app.formats.limits import (
    MANY,
    MAX_DIGITS,
    MAX_JSON_ITEMS,
    MAX_KEYS,
    MAX_NAME,
    MAX_WHOLE_BODY,
    check_row_count,
    check_size,
)
from app.formats.text import decode_chunks, factorize, size_of
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.validation import validate
from app.formats.values.quality import QUALITY_RULES, is_opc_quality, is_quality
from app.formats.values.timezones import is_timezone
from app.formats.values.units import is_flow_unit, unit_in_name

_OUR_KEYS, _KEPWARE_KEYS = ("meter", "time", "value"), ("id", "t", "v")
_SAMPLE_ROWS = 100  # that show what a key holds
_OF_THE_READING = ("meta", "metadata", "tags", "attributes", "properties")
_PARTS = ("code", "name", "symbol", "value")  # of an object that is a quality, an error or a unit
_NON_SPACE = re.compile(r"\S")
# Whole numbers too long for a float become infinite, and so spoil only their own row.
_LENIENT = json.JSONDecoder(
    strict=False, parse_int=lambda n: int(n) if len(n) < MAX_DIGITS else float(n)
)


def load_json(source: BinaryIO, encoding: str) -> Any:
    """JSON as gateways write it: with NaN, and now and then one document to a line."""
    check_size(size_of(source), MAX_WHOLE_BODY, "A JSON body")
    text = "".join(decode_chunks(source, encoding))
    if len(text) > MAX_JSON_ITEMS and sum(map(text.count, ",[{")) > MAX_JSON_ITEMS:
        raise TooLarge(f"The JSON holds more than {MAX_JSON_ITEMS:,} items. Send it in parts.")
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    documents, place = [], 0
    try:
        while start := _NON_SPACE.search(text, place):
            document, place = _LENIENT.raw_decode(text, start.start())
            documents.append(document)
    except RecursionError:
        raise BadInput("The JSON is nested too deeply. Send a flat list of rows.") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"The body is not valid JSON. {error}.") from None
    return documents[0] if len(documents) == 1 else documents


def read_document(document: Any, options: ReadOptions) -> Batch:
    kind, rows, envelope = _unwrapped(document)
    check_row_count(len(rows))
    if kind == "metrics":
        readings = _telegraf(rows).read(options)
        _describe_all(readings, envelope)
        return reject_overwritten(validate(readings, options))
    keys = _OUR_KEYS if kind == "readings" else _KEPWARE_KEYS
    batch = validate(read_objects(rows, envelope, keys, options), options)
    if batch.account.ignored:
        _refuse_mixed_series(batch, rows)
    return reject_overwritten(batch)


def rows_of(document: Any) -> tuple[list[Any], dict[str, Any]]:
    """A list, or an object's only list with the keys beside it, or else one row."""
    rows, envelope = document, {}
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if isinstance(value, list)]
        rows, envelope = (document.pop(lists[0]), document) if len(lists) == 1 else ([document], {})
    check_row_count(len(rows))
    return rows, envelope


def read_objects(
    rows: list[Any], envelope: dict[str, Any], keys: tuple[str, str, str], options: ReadOptions
) -> UnvalidatedReadings:
    """`keys` are those of a row's name, time and value."""
    message = _message(rows, *keys)
    readings = read_message(
        message, options, lambda sent: options.meter_names(sent.meters), unit_in_name
    )
    _describe_all(readings, envelope)
    return readings


def _describe_all(readings: UnvalidatedReadings, envelope: dict[str, Any]) -> None:
    """Take what the keys beside a list of rows state of them all."""
    _flatten(envelope)
    if len(envelope) > MAX_KEYS:
        raise TooLarge(f"The JSON has more than {MAX_KEYS} keys beside its rows. Send fewer.")
    for key, value in envelope.items():
        outer, _, inner = key.partition(".")
        meant = np.ones(len(readings.meters), np.intp)
        if role_of(outer) in DESCRIPTIONS and inner not in ("", *_PARTS) and not role_of(inner):
            meant[:] = [meter == inner for meter in readings.meters]  # "units": {"a": "L/s"}
            role = role_of(outer) if meant.any() else None
        else:  # a status beside the rows is the request's, and not a reading's
            role = None if key.lower() == "status" else _describing_role(key, [value])
        readings.account.columns.append(column_as(key, role))
        if role:
            readings.describe(role, [None, spelled(_stated(role, value))], meant[readings.meter])


def _unwrapped(document: Any) -> tuple[str, list[Any], dict[str, Any]]:
    """The key that such rows stand under, the rows, and the keys beside them."""
    if isinstance(document, dict):
        for kind in "readings", "values", "metrics":
            if isinstance(document.get(kind), list):
                return kind, document.pop(kind), document
        document = [document]
    first = next((row for row in document if isinstance(row, dict)), {})
    if "fields" in first or "v" in first:
        return "metrics" if "fields" in first else "values", document, {}
    if not document or first.keys() & _OUR_KEYS:
        return "readings", document, {}
    raise BadInput(
        'The JSON is no batch of readings. Send {"readings": [{"meter": ..., "time": ..., '
        '"value": ...}]}, or the JSON of Telegraf or Kepware.'
    )


def _message(rows: list[Any], name: str, time: str, value: str) -> Message:
    numbers: Sequence[int] = range(1, len(rows) + 1)
    rejected, wanted = [], f"{name}, {time} and {value}".removeprefix(", ")
    if set(map(type, rows)) != {dict}:
        reason = f"the row is not an object with {wanted}"
        rejected = [Rejection(n, reason) for n in numbers if not isinstance(rows[n - 1], dict)]
        numbers = [n for n in numbers if isinstance(rows[n - 1], dict)]
        rows = [rows[n - 1] for n in numbers]
    keys = set().union(*rows)
    objects = filter(_may_describe, islice(keys, MAX_KEYS))
    if any(type(row.get(key)) is dict for key in objects for row in rows):
        for row in rows:
            _flatten(row)
        keys = set().union(*rows)
    if len(keys) > MAX_KEYS:
        raise TooLarge(f"The rows have more than {MAX_KEYS} different keys. Send fewer.")
    if absent := [key for key in (time, value) if keys and key not in keys]:
        reason = f"the {absent[0]} is missing: a row's keys are {wanted}"
        return Message(rejected + [Rejection(number, reason) for number in numbers])
    names, values = [row.get(name) for row in rows], [row.get(value, ABSENT) for row in rows]
    values = on_as_one(values) if value == "v" else values
    roles: dict[str, str | None] = {name: "name", time: "time", value: "value"}
    statements: list[Any] = []
    for key in sorted(keys - roles.keys()):
        said = [row.get(key) for row in rows]
        if name and role_of(key) == "parameter":
            roles[key] = "name"
            names = [f"{a}.{b}" if a and b else a for a, b in zip(names, said, strict=True)]
        else:
            roles[key] = role = _describing_role(key, said)
            if role == "timezone":
                said = [_stated(role, one) for one in said]
            statements += [(role, said)] if role else []
    columns = [column_as(key, role) for key, role in roles.items() if key in keys]
    times = [row.get(time) for row in rows]
    return Message(rejected, numbers, names, times, values, statements, columns)


def _may_describe(key: str) -> bool:
    """Whether an object under it speaks of the reading, and not of a battery or a pump."""
    return role_of(key) in DESCRIPTIONS or key.lower() in _OF_THE_READING


def _flatten(row: dict[str, Any]) -> None:
    """The keys of such an object become the row's own, as in "meta.unit"."""
    for key in [key for key in row if isinstance(row[key], dict) and _may_describe(key)]:
        row |= {f"{key}.{inner}": value for inner, value in row.pop(key).items()}


def _describing_role(key: str, said: list[Any]) -> str | None:
    """Which of DESCRIPTIONS a key is, by its name or else by what it holds, as in a table."""
    outer, _, inner = key[:MAX_NAME].rpartition(".")
    role = "quality" if key == "q" else role_of(outer if outer and inner in _PARTS else inner)
    sample = [one for one in said[:_SAMPLE_ROWS] if one is not None]
    if role == "unit":
        return role if str in map(type, said) else None  # Modbus numbers its units
    if role in DESCRIPTIONS:
        is_amount = any(type(one) is float and one % 1 for one in sample)  # an error of 0.02
        return None if is_amount and role in QUALITY_RULES else role
    if role == "ignored" or not sample:
        return None
    if all(one in (0, 1) for one in sample):
        is_utc_flag = words_of(inner)[-1].lower() == "utc" and type(sample[0]) is bool
        return "timezone" if is_utc_flag else role_of_flag(inner)
    texts = {one[:MAX_NAME] for one in sample if isinstance(one, str) and one}
    is_code = is_quality if words_of(inner)[-1].lower() in ("state", "status") else is_opc_quality
    tests = {
        "timezone": is_timezone,
        "unit": is_flow_unit,
        "scale": is_direction,
        "quality": is_code,
    }
    return next((role for role, test in tests.items() if texts and all(map(test, texts))), None)


def _stated(role: str, value: Any) -> Any:
    """A time zone may be stated by a flag, as in "isUtc": true."""
    if role == "timezone" and isinstance(value, bool):
        return "UTC" if value else None
    return value


def _refuse_mixed_series(batch: Batch, rows: list[Any]) -> None:
    """Refuse rows of one meter that overwrite each other or alternate, by a key that was ignored.

    A gateway drops a refused batch, so a key that may merely number the rows counts only if half
    of them would be lost.
    """
    pairs, count = batch.overwritten(), len(batch.time)
    are_many = len(pairs) > max(1, MANY * count)
    for key in batch.account.ignored:
        is_name = role_of(key.rpartition(".")[2]) == "meter"
        if not (are_many or is_name):
            continue
        labels, label = factorize([repr(rows[row - 1].get(key)) for row in batch.row.tolist()])
        are_few = 1 < len(labels) <= count / 2
        overwrite = are_many and np.mean(label[pairs[:, 0]] != label[pairs[:, 1]]) >= 1 / 2
        if (overwrite and (are_few or len(pairs) >= count / 2)) or (
            is_name and are_few and batch.interleaves(label, is_name=True)
        ):
            raise BadInput(
                f"Rows give one meter the values of several series. The key {shown(key)} tells "
                "them apart: make it a part of each meter's name, or of the time."
            )


def _telegraf(rows: list[Any]) -> Metrics:
    metrics = Metrics()
    readings, plain = metrics.readings, metrics.plain
    for row, metric in enumerate(rows, 1):
        try:
            tags, time = tuple((metric.get("tags") or {}).items()), metric["timestamp"]
            metrics.series[row] = series = series_of(metric["name"], tags)
            for field, value in metric["fields"].items():
                if field in plain:
                    readings += (row, series.key + field, time, value)
                else:
                    metrics.add(row, field, time, value)
        except (TypeError, KeyError, AttributeError, IndexError):
            reason = "a metric needs a name, tags, fields and a timestamp"
            metrics.rejected.append(Rejection(row, reason))
    return metrics
