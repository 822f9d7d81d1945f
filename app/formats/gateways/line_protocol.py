"""InfluxDB's line protocol: `measurement,tag=value field=1.5,other=2i timestamp`."""

import io
import re
from functools import lru_cache
from itertools import accumulate, count
from typing import Literal

import numpy as np

from app.formats.batch import Batch, ReadOptions, Rejection
from app.formats.gateways.messages import reject_overwritten
from app.formats.gateways.series import Metrics, Series, series_of
from app.formats.limits import MAX_DIGITS, MAX_WHOLE_BODY, check_row_count, check_size
from app.formats.text import decode_chunks
from app.formats.validation import validate

Precision = Literal["ns", "us", "ms", "s"]

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
# A field's string, and what is passed over in search of it: the series, and any escape.
_STRING = re.compile(
    r'^ *(?:#.*|(?:[^\\ \n]++|\\.)++)|\\.|="((?:[^\\"]++|\\[\s\S])*+)"(?=[, ]|$)', re.MULTILINE
)
# Escaped and quoted separators hide as lone surrogates, which no decoded text holds.
_HIDDEN = {" ": "\ud800", ",": "\ud801", "=": "\ud802", "\n": "\ud803"}
_HIDING = str.maketrans(_HIDDEN)
_UNHIDING = str.maketrans({hidden: separator for separator, hidden in _HIDDEN.items()})
_BOOLEANS = dict.fromkeys(["t", "T", "true", "True", "TRUE"], True)
_BOOLEANS |= dict.fromkeys(["f", "F", "false", "False", "FALSE"], False)
_LONGEST_SERIES, _LONGEST_TIMESTAMP = 1000, 20  # characters
_PAIRS_A_ROW = 5  # so many tags and fields count as a row towards the limit
_SYNTAX = "the line is not line protocol: measurement[,tag=value] field=value [timestamp]"


def read_lines(body: bytes, precision: Precision, options: ReadOptions) -> Batch:
    check_size(len(body), MAX_WHOLE_BODY, "A body of line protocol")
    text = "".join(decode_chunks(io.BytesIO(body), options.encoding))
    check_row_count(max(text.count("\n"), text.count("=") // _PAIRS_A_ROW))
    metrics = _parse(_hide_separators(text), _NANOSECONDS[precision], options)
    return reject_overwritten(validate(metrics.read(options, in_milliseconds=True), options))


def _hide_separators(text: str) -> str:
    if '"' in text:
        text = _STRING.sub(lambda m: f'="{m[1].translate(_HIDING)}"' if m[1] else m[0], text)
    for separator in " ,=" if "\\" in text else ():
        text = text.replace(f"\\{separator}", _HIDDEN[separator])
    return text


def _parse(text: str, scale: int, options: ReadOptions) -> Metrics:
    metrics, lines, per_millisecond = Metrics(), text.split("\n"), _NANOSECONDS["ms"]
    heights = (line.count(_HIDDEN["\n"]) + 1 for line in lines)
    rows = accumulate(heights, initial=1) if _HIDDEN["\n"] in text else count(1)
    # Only a plain space separates, and names may hold any other.
    split = str.split if text.isascii() else _split_at_spaces
    readings, plain, last_stamp, time = metrics.readings, metrics.plain, "", options.arrived
    for row, parts in zip(rows, map(split, lines), strict=False):
        if not parts or parts[0][0] == "#":
            continue
        start = len(readings)
        try:
            series, fields, stamp = parts if len(parts) != 2 else (*parts, "")
            if stamp != last_stamp:  # a gateway's lines mostly share theirs
                if len(stamp) > _LONGEST_TIMESTAMP:
                    raise ValueError
                time = int(stamp) * scale // per_millisecond if stamp else options.arrived
                last_stamp = stamp
            metrics.series[row] = known = _series(series)
            for field in fields.split(","):
                key, value = field.split("=")
                if not key or ("_" in value and value[0] != '"'):  # float() takes 1_0 for 10
                    raise ValueError
                number = float(value) if value[-1] in "0123456789" else _value(value)
                if key in plain:
                    readings += (row, known.key + key, time, number)
                else:
                    metrics.add(row, _unhide(key), time, number)
        except (ValueError, IndexError):
            del readings[start:]
            metrics.rejected.append(Rejection(row, _SYNTAX))
    return metrics


def _split_at_spaces(line: str) -> list[str]:
    return line.split() if line.isascii() else list(filter(None, line.split(" ")))


@lru_cache(maxsize=16_384)
def _series(text: str) -> Series:
    if len(text) > _LONGEST_SERIES:
        raise ValueError
    measurement, *pairs = text.split(",")
    tags = {_unhide(key): _unhide(value) for key, value in (pair.split("=") for pair in pairs)}
    if not measurement or not all(tags) or not all(tags.values()):
        raise ValueError
    return series_of(_unhide(measurement), tuple(tags.items()))


def _unhide(text: str) -> str:
    return text if text.isascii() else text.translate(_UNHIDING)


def _value(text: str) -> float | str:
    if text[0] == '"' == text[-1] and len(text) > 1:
        return _unhide(text[1:-1]).replace('\\"', '"').replace("\\\\", "\\")
    if text[-1] in "iu":
        return int(text[:-1]) if len(text) < MAX_DIGITS else np.inf
    return _BOOLEANS[text] if text in _BOOLEANS else float(text)
