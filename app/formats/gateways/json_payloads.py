"""The JSON of Diurnal, Kepware and Telegraf, told apart by its keys."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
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
from app.formats.headers import DESCRIPTIONS, column_as, is_flow_unit, role_of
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
from app.formats.text import decode_chunks, size_of
from app.formats.validation import UnvalidatedReadings, validate
from app.formats.values.quality import is_opc_quality
from app.formats.values.timezones import is_timezone

_OUR_KEYS, _KEPWARE_KEYS = ("meter", "time", "value"), ("id", "t", "v")
_SAMPLE_ROWS = 100  # that show what a key holds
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
    else:
        message = _message(rows, *(_OUR_KEYS if kind == "readings" else _KEPWARE_KEYS))
        readings = read_message(message, options, lambda sent: options.meter_names(sent.meters))
    describe_all(readings, envelope)
    batch = validate(readings, options)
    if kind != "metrics":
        _refuse_overwriting(batch, rows)
    return reject_overwritten(batch)


def describe_all(readings: UnvalidatedReadings, envelope: dict[str, Any]) -> None:
    """Take what the keys beside a list of rows state of them all."""
    if len(envelope) > MAX_KEYS:
        raise TooLarge(f"The JSON has more than {MAX_KEYS} keys beside its rows. Send fewer.")
    for key, value in envelope.items():
        # A status beside the rows is the request's, and not a reading's.
        role = None if key.lower() == "status" else _describing_role(key, [value])
        readings.account.columns.append(column_as(key, role))
        if role:
            readings.describe(role, [spelled(value)], np.zeros(len(readings.row), np.intp))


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
    rejected = []
    if set(map(type, rows)) != {dict}:
        reason = f"the row is not an object with {name}, {time} and {value}"
        rejected = [Rejection(n, reason) for n in numbers if not isinstance(rows[n - 1], dict)]
        numbers = [n for n in numbers if isinstance(rows[n - 1], dict)]
        rows = [rows[n - 1] for n in numbers]
    keys = set().union(*rows)
    if len(keys) > MAX_KEYS:
        raise TooLarge(f"The rows have more than {MAX_KEYS} different keys. Send fewer.")
    if absent := [key for key in (time, value) if keys and key not in keys]:
        reason = f"the {absent[0]} is missing: a row's keys are {name}, {time} and {value}"
        return Message(rejected + [Rejection(number, reason) for number in numbers])
    names, values = [row.get(name) for row in rows], [row.get(value, ABSENT) for row in rows]
    values = on_as_one(values) if value == "v" else values
    roles: dict[str, str | None] = {name: "name", time: "time", value: "value"}
    statements: list[Any] = []
    for key in sorted(keys - roles.keys()):
        said = [row.get(key) for row in rows]
        if role_of(key) == "parameter":
            roles[key] = "name"
            names = [f"{a}.{b}" if a and b else a for a, b in zip(names, said, strict=True)]
        else:
            roles[key] = role = _describing_role(key, said)
            statements += [(role, said)] if role else []
    columns = [column_as(key, role) for key, role in roles.items() if key in keys]
    times = [row.get(time) for row in rows]
    return Message(rejected, numbers, names, times, values, statements, columns)


def _describing_role(key: str, said: list[Any]) -> str | None:
    """Which of DESCRIPTIONS a key is, by its name or else by what it holds, as in a table."""
    role = "quality" if key == "q" else role_of(key)
    if role in DESCRIPTIONS:
        return role if role != "unit" or str in map(type, said) else None  # Modbus numbers units
    texts = {one[:MAX_NAME] for one in said[:_SAMPLE_ROWS] if isinstance(one, str) and one}
    tests = {"timezone": is_timezone, "unit": is_flow_unit, "quality": is_opc_quality}
    if not texts or role == "ignored":
        return None
    return next((role for role, test in tests.items() if all(map(test, texts))), None)


def _refuse_overwriting(batch: Batch, rows: list[Any]) -> None:
    """Refuse many rows that overwrite others, if a key that was ignored tells them apart.

    A gateway drops a refused batch, so a key that may merely number the rows counts only if half
    of them would be lost.
    """
    pairs = batch.row[batch.overwritten()].tolist()
    if len(pairs) <= max(1, MANY * len(batch.time)):
        return
    for key in batch.account.ignored:
        differing = sum(rows[one - 1].get(key) != rows[other - 1].get(key) for one, other in pairs)
        distinct = len({repr(rows[row - 1].get(key)) for row in batch.row.tolist()})
        if 2 * differing >= len(pairs) and (
            2 * distinct <= len(batch.time) or 2 * len(pairs) >= len(batch.time)
        ):
            raise BadInput(
                f"Rows give one meter different values at one time. The key {shown(key)} tells "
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
