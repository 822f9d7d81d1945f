"""The JSON of Diurnal, Kepware and Telegraf, told apart by its keys."""

from collections.abc import Sequence
from typing import Any

from app.core.errors import BadInput
from app.formats.batch import Rejection
from app.formats.gateways.messages import ABSENT, NOT_READINGS, Sent, check_row_count, series_name
from app.formats.tables.words import role_of


def sent_in(document: Any) -> Sent:
    if isinstance(document, dict):
        for key, read in (("readings", _ours), ("values", _kepware), ("metrics", _telegraf)):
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
        return _ours(document)
    raise BadInput(
        'The JSON is no batch of readings. Send {"readings": [{"meter": ..., "time": ..., '
        '"value": ...}]}, or the JSON of Telegraf or Kepware.'
    )


def _ours(rows: list[Any]) -> Sent:
    keys = set().union(*(row for row in rows if type(row) is dict))
    for key in "time", "value":
        if keys and key not in keys:
            reason = f"the {key} is missing: a row's keys are meter, time and value"
            return Sent([], [], [], [], [], [Rejection(n + 1, reason) for n in range(len(rows))])
    # As in a file: a bad reading must not pass for good because its key is spelled another way.
    others = sorted(key for key in keys if key == "q" or role_of(key) == "quality")
    quality = "quality" if "quality" in keys or not others else others[0]
    return _columns(rows, "meter", "time", "value", quality)


def _kepware(rows: list[Any]) -> Sent:
    sent = _columns(rows, "id", "t", "v", "q")
    sent.values = _switches_as_numbers(sent.values)
    return sent


def _columns(rows: list[Any], name: str, time: str, value: str, quality: str) -> Sent:
    numbers: Sequence[int] = range(1, len(rows) + 1)
    rejected = []
    if set(map(type, rows)) != {dict}:
        reason = f"the row is not an object with {name}, {time} and {value}"
        rejected = [Rejection(n, reason) for n in numbers if not isinstance(rows[n - 1], dict)]
        numbers = [n for n in numbers if isinstance(rows[n - 1], dict)]
        rows = [rows[n - 1] for n in numbers]
    return Sent(
        numbers,
        [row.get(name) for row in rows],
        [row.get(time) for row in rows],
        [row.get(value, ABSENT) for row in rows],
        [row.get(quality) for row in rows],
        rejected,
    )


def _telegraf(metrics: list[Any]) -> Sent:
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
            if field not in NOT_READINGS:
                rows.append(row)
                names.append(f"{series}.{field}")
                times.append(time)
                values.append(fields[field])
                qualities.append(quality)
    return Sent(rows, names, times, _switches_as_numbers(values), qualities, rejected)


def _switches_as_numbers(values: Sequence[Any]) -> Sequence[Any]:
    """A gateway also sends its pumps' on and off."""
    if bool not in set(map(type, values)):
        return values
    return [int(value) if isinstance(value, bool) else value for value in values]
