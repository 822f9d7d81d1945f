"""The JSON of Diurnal, Kepware and Telegraf, told apart by its keys."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import orjson

from app.core.errors import BadInput, TooLarge
from app.formats.batch import Rejection
from app.formats.gateways.messages import ABSENT, METADATA_FIELDS, Message, series_name
from app.formats.limits import (
    MAX_DIGITS,
    MAX_JSON_ITEMS,
    MAX_WHOLE_BODY,
    check_row_count,
    check_size,
)
from app.formats.tables.header_detection import role_of
from app.formats.text import decode_chunks, size_of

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


def message_in(document: Any) -> Message:
    if isinstance(document, dict):
        for key, read in (("readings", _diurnal), ("values", _kepware), ("metrics", _telegraf)):
            if isinstance(rows := document.get(key), list):
                check_row_count(len(rows))
                return read(rows)
        document = [document]
    check_row_count(len(document))
    first = next((row for row in document if isinstance(row, dict)), {})
    if "fields" in first:
        return _telegraf(document)
    if "v" in first:
        return _kepware(document)
    if not document or {"meter", "time", "value"} & first.keys():
        return _diurnal(document)
    raise BadInput(
        'The JSON is no batch of readings. Send {"readings": [{"meter": ..., "time": ..., '
        '"value": ...}]}, or the JSON of Telegraf or Kepware.'
    )


def _diurnal(rows: list[Any]) -> Message:
    keys = set().union(*(row for row in rows if type(row) is dict))
    for key in "time", "value":
        if keys and key not in keys:
            reason = f"the {key} is missing: a row's keys are meter, time and value"
            return Message([Rejection(n + 1, reason) for n in range(len(rows))])
    # As in a file: a bad reading must not pass for good because its key is spelled another way.
    others = sorted(key for key in keys if key == "q" or role_of(key) == "quality")
    quality = "quality" if "quality" in keys or not others else others[0]
    return _columns(rows, "meter", "time", "value", quality)


def _kepware(rows: list[Any]) -> Message:
    message = _columns(rows, "id", "t", "v", "q")
    return message._replace(values=_booleans_as_numbers(message.values))


def _columns(rows: list[Any], name: str, time: str, value: str, quality: str) -> Message:
    numbers: Sequence[int] = range(1, len(rows) + 1)
    rejected = []
    if set(map(type, rows)) != {dict}:
        reason = f"the row is not an object with {name}, {time} and {value}"
        rejected = [Rejection(n, reason) for n in numbers if not isinstance(rows[n - 1], dict)]
        numbers = [n for n in numbers if isinstance(rows[n - 1], dict)]
        rows = [rows[n - 1] for n in numbers]
    return Message(
        rejected,
        numbers,
        [row.get(name) for row in rows],
        [row.get(time) for row in rows],
        [row.get(value, ABSENT) for row in rows],
        [row.get(quality) for row in rows],
    )


def _telegraf(metrics: list[Any]) -> Message:
    rows, names, times, values, qualities, rejected = [], [], [], [], [], []
    for row, metric in enumerate(metrics, 1):
        try:
            series = series_name(metric["name"].strip(), metric.get("tags") or {})
            fields, time = metric["fields"], metric["timestamp"]
            quality = fields.get("Quality", fields.get("quality"))
        except (TypeError, KeyError, AttributeError, IndexError):
            rejected.append(Rejection(row, "a metric needs a name, tags, fields and a timestamp"))
            continue
        for field in fields:
            if field not in METADATA_FIELDS:
                rows.append(row)
                names.append(f"{series}.{field}")
                times.append(time)
                values.append(fields[field])
                qualities.append(quality)
    return Message(rejected, rows, names, times, _booleans_as_numbers(values), qualities)


def _booleans_as_numbers(values: Sequence[Any]) -> Sequence[Any]:
    """A gateway also sends its pumps' on and off."""
    if bool not in set(map(type, values)):
        return values
    return [int(value) if isinstance(value, bool) else value for value in values]
