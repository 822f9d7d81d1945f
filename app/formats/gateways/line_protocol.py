"""InfluxDB's line protocol: `measurement,tag=value field=1.5,other=2i timestamp`."""

import io
import re
from functools import lru_cache
from typing import Literal

import numpy as np

from app.core.time import Instant
from app.formats.batch import Batch, ReadOptions, Rejection
from app.formats.gateways.messages import METADATA_FIELDS, Message, read_message, series_name
from app.formats.limits import MAX_DIGITS, MAX_WHOLE_BODY, check_row_count, check_size
from app.formats.text import decode_chunks
from app.formats.validation import validate
from app.formats.values.times import Times

Precision = Literal["ns", "us", "ms", "s"]

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
# A field's string, and what is passed over in search of it: the series, and any escape.
_STRING = re.compile(r'^ *(?:[^\\ \n]++|\\.)++|\\.|="((?:[^\\"\n]++|\\.)*+)"', re.MULTILINE)
# Escaped and quoted separators hide as lone surrogates, which no decoded text holds.
_HIDDEN = {" ": "\ud800", ",": "\ud801", "=": "\ud802"}
_HIDING = str.maketrans(_HIDDEN)
_UNHIDING = str.maketrans({hidden: separator for separator, hidden in _HIDDEN.items()})
_BOOLEANS = dict.fromkeys(["t", "T", "true", "True", "TRUE"], 1)
_BOOLEANS |= dict.fromkeys(["f", "F", "false", "False", "FALSE"], 0)
_LONGEST_SERIES, _LONGEST_TIMESTAMP = 1000, 20  # characters
_PAIRS_A_ROW = 5  # so many tags and fields count as a row towards the limit
_LARGEST_TIME = 2**53  # a float holds every whole number up to this
_SYNTAX = "the line is not line protocol: measurement[,tag=value] field=value [timestamp]"


def read_lines(body: bytes, precision: Precision, options: ReadOptions) -> Batch:
    check_size(len(body), MAX_WHOLE_BODY, "A body of line protocol")
    text = "".join(decode_chunks(io.BytesIO(body), options.encoding))
    check_row_count(max(text.count("\n"), text.count("=") // _PAIRS_A_ROW))
    message = _parse(_hide_separators(text), _NANOSECONDS[precision], options.arrived)
    time = np.array(message.times, float).clip(0, _LARGEST_TIME).astype(np.int64)
    times = Times(time, local=np.zeros(len(time), bool))
    return validate(read_message(message, options, times), options)


def _hide_separators(text: str) -> str:
    if '"' in text:
        text = _STRING.sub(lambda m: f'="{m[1].translate(_HIDING)}"' if m[1] else m[0], text)
    for separator, hidden in _HIDDEN.items() if "\\" in text else ():
        text = text.replace(f"\\{separator}", hidden)
    return text


def _parse(text: str, scale: int, arrived: Instant) -> Message:
    per_millisecond = _NANOSECONDS["ms"]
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
            if len(series) > _LONGEST_SERIES or len(stamp) > _LONGEST_TIMESTAMP:
                raise ValueError
            time = int(stamp) * scale // per_millisecond if stamp else arrived
            series = _series(series)
            for field in fields.split(","):
                key, value = field.split("=")
                if not key or ("_" in value and value[0] != '"'):  # float() takes 1_0 for 10
                    raise ValueError
                if key in METADATA_FIELDS:
                    if key != "DataType":
                        qualities[row] = _quality(value)
                    continue
                values.append(float(value) if value[-1] in "0123456789" else _value(value))
                names.append(f"{series}.{key if key.isascii() else _unhide(key)}")
                rows.append(row)
                times.append(time)
        except (ValueError, IndexError):
            del rows[start:], names[start:], times[start:], values[start:]
            rejected.append(Rejection(row, _SYNTAX))
    codes = list(map(qualities.get, rows)) if qualities else []
    return Message(rejected, rows, names, times, values, codes)


@lru_cache(maxsize=16_384)
def _series(text: str) -> str:
    measurement, *pairs = text.split(",")
    tags = {_unhide(key): _unhide(value) for key, value in (pair.split("=") for pair in pairs)}
    if not measurement or not all(tags) or not all(tags.values()):
        raise ValueError
    return series_name(_unhide(measurement), tags)


def _unhide(text: str) -> str:
    return text if text.isascii() else text.translate(_UNHIDING)


def _quality(text: str) -> float | str:
    """A false must not become a 0, which is good in OPC UA."""
    return bool(_BOOLEANS[text]) if text in _BOOLEANS else _value(text)


def _value(text: str) -> float | str:
    if text[0] == '"' == text[-1] and len(text) > 1:
        return _unhide(text[1:-1]).replace('\\"', '"').replace("\\\\", "\\")
    if text[-1] in "iu":
        return int(text[:-1]) if len(text) < MAX_DIGITS else np.inf
    return _BOOLEANS[text] if text in _BOOLEANS else float(text)
