"""InfluxDB's line protocol: `measurement,tag=value field=1.5,other=2i timestamp`."""

import io
import re
from functools import lru_cache
from typing import Literal

import numpy as np

from app.core.time import Instant
from app.formats.batch import Batch, ReadOptions, Rejection
from app.formats.gateways.messages import (
    NOT_READINGS,
    Sent,
    check_row_count,
    message_draft,
    series_name,
)
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.text import check_size, pieces
from app.formats.validation import finish
from app.formats.values.times import Times

Precision = Literal["ns", "us", "ms", "s"]

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
# A field's string, and what is passed over in search of it: the series, and any escape.
_STRING = re.compile(r'^ *(?:[^\\ \n]++|\\.)++|\\.|="((?:[^\\"\n]++|\\.)*+)"', re.MULTILINE)
# Escaped and quoted separators hide as lone surrogates, which no decoded text holds.
_HIDDEN = {" ": "\ud800", ",": "\ud801", "=": "\ud802"}
_HIDING = str.maketrans(_HIDDEN)
_SWITCHES = dict.fromkeys(["t", "T", "true", "True", "TRUE"], 1)
_SWITCHES |= dict.fromkeys(["f", "F", "false", "False", "FALSE"], 0)
_LONGEST_SERIES = 1000
_SYNTAX = "the line is not line protocol: measurement[,tag=value] field=value [timestamp]"


def read_lines(body: bytes, precision: Precision, options: ReadOptions) -> Batch:
    check_size(len(body), MAX_WHOLE_BODY, "A body of line protocol")
    text = "".join(pieces(io.BytesIO(body), options.encoding))
    check_row_count(max(text.count("\n"), text.count("=") // 5))
    sent = _sent(_hide_separators(text), _NANOSECONDS[precision], options.arrived)
    time = np.array(sent.times, float).clip(0, 2**53).astype(np.int64)
    return finish(message_draft(sent, options, Times(time, np.zeros(len(time), bool))), options)


def _hide_separators(text: str) -> str:
    if '"' in text:
        text = _STRING.sub(lambda m: f'="{m[1].translate(_HIDING)}"' if m[1] else m[0], text)
    for separator, hidden in _HIDDEN.items() if "\\" in text else ():
        text = text.replace(f"\\{separator}", hidden)
    return text


def _sent(text: str, scale: int, arrived: Instant) -> Sent:
    rows: list[int] = []
    qualities: dict[int, float | str] = {}  # by row
    names, times, values, rejected = [], [], [], []
    for row, line in enumerate(text.split("\n"), 1):
        # Only a plain space separates, and names may hold any other.
        parts = line.split() if line.isascii() else list(filter(None, line.split(" ")))
        if not parts or parts[0][0] == "#":
            continue
        start = len(rows)
        try:
            series, fields, stamp = parts if len(parts) != 2 else (*parts, "")
            if len(series) > _LONGEST_SERIES or len(stamp) > 20:
                raise ValueError
            time = int(stamp) * scale // 1_000_000 if stamp else arrived
            series = _series(series)
            for field in fields.split(","):
                key, value = field.split("=")
                if not key or ("_" in value and value[0] != '"'):  # float() takes 1_0 for 10
                    raise ValueError
                if key in NOT_READINGS:
                    if key != "DataType":
                        qualities[row] = _quality(value)
                    continue
                values.append(float(value) if value[-1] in "0123456789" else _value(value))
                names.append(f"{series}.{key if key.isascii() else _shown(key)}")
                rows.append(row)
                times.append(time)
        except (ValueError, IndexError):
            del rows[start:], names[start:], times[start:], values[start:]
            rejected.append(Rejection(row, _SYNTAX))
    codes = list(map(qualities.get, rows)) if qualities else []
    return Sent(rows, names, times, values, codes, rejected)


@lru_cache(maxsize=16_384)
def _series(text: str) -> str:
    measurement, *pairs = text.split(",")
    tags = {_shown(key): _shown(value) for key, value in (pair.split("=") for pair in pairs)}
    if not measurement or not all(tags) or not all(tags.values()):
        raise ValueError
    return series_name(_shown(measurement), tags)


def _shown(text: str) -> str:
    for separator, hidden in _HIDDEN.items():
        text = text.replace(hidden, separator)
    return text


def _quality(text: str) -> float | str:
    """A false must not become a 0, which is good in OPC UA."""
    return bool(_SWITCHES[text]) if text in _SWITCHES else _value(text)


def _value(text: str) -> float | str:
    if text[0] == '"' == text[-1] and len(text) > 1:
        return _shown(text[1:-1]).replace('\\"', '"').replace("\\\\", "\\")
    if text[-1] in "iu":
        return int(text[:-1]) if len(text) < 30 else np.inf
    return _SWITCHES[text] if text in _SWITCHES else float(text)
