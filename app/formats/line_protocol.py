"""InfluxDB's line protocol: `measurement,tag=value field=1.5,other=2i timestamp`."""

import io
import re
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from app.formats.batch import Batch, ReadOptions, Rejection
from app.formats.checks import finish
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.messages import NOT_READINGS, Sent, check_row_count, message_draft, series_name
from app.formats.text import check_size, pieces
from app.formats.times import Times

Precision = Literal["ns", "us", "ms", "s"]

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_KEY = r"(?:[^\\ ,=]|\\.)++"
_FIELD = re.compile(rf'({_KEY})=("(?:[^\\"]|\\.)*+"|[^ ,"]++)')
_LINE = re.compile(
    rf"(?P<series>(?:[^\\ ]|\\.)++) +(?P<fields>{_FIELD.pattern}(?:,{_FIELD.pattern})*+)"
    r"(?: +(?P<time>-?[0-9]{1,19}))?"
)
_SERIES = re.compile(rf"((?:[^\\,]|\\.)++)((?:,{_KEY}=(?:[^\\,]|\\.)++)*+)")
_TAG = re.compile(rf",({_KEY})=((?:[^\\,]|\\.)++)")
_SWITCHES = dict.fromkeys(["t", "T", "true", "True", "TRUE"], 1)
_SWITCHES |= dict.fromkeys(["f", "F", "false", "False", "FALSE"], 0)
_SYNTAX = "the line is not line protocol: measurement[,tag=value] field=value [timestamp]"


def read_lines(body: bytes, precision: Precision, options: ReadOptions) -> Batch:
    check_size(len(body), MAX_WHOLE_BODY, "A body of line protocol")
    text = "".join(pieces(io.BytesIO(body), options.encoding)).rstrip()
    check_row_count(text.count("\n") + 1)
    sent = _by_line(text)
    scale = _NANOSECONDS[precision]
    milliseconds = [int(t) * scale // 10**6 if t else options.arrived for t in sent.times]
    time = np.array(milliseconds, float).clip(0, 2**53).astype(np.int64)
    return finish(message_draft(sent, options, Times(time, np.zeros(len(time), bool))), options)


def _by_line(text: str) -> Sent:
    rows, names, times, values, qualities, rejected = [], [], [], [], [], []
    for row, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip()) or line[0] == "#":
            continue
        if not (match := _LINE.fullmatch(line)) or not (series := _series(match["series"])):
            rejected.append(Rejection(row, _SYNTAX))
            continue
        fields = {_unescaped(key): _value(value) for key, value in _FIELD.findall(match["fields"])}
        check_row_count(len(rows) + len(fields))
        for field in fields:
            if field not in NOT_READINGS:
                rows.append(row)
                names.append(f"{series}.{field}")
                times.append(match["time"])
                values.append(fields[field])
                qualities.append(fields.get("Quality", fields.get("quality")))
    return Sent(rows, names, times, values, qualities, rejected)


@lru_cache(maxsize=16_384)
def _series(text: str) -> str | None:
    if not (match := _SERIES.fullmatch(text)):
        return None
    tags = {_unescaped(key): _unescaped(value) for key, value in _TAG.findall(match[2])}
    return series_name(_unescaped(match[1]), tags)


def _unescaped(text: str) -> str:
    return re.sub(r"\\([ ,=])", r"\1", text) if "\\" in text else text


def _value(text: str) -> Any:
    if text[0] == '"':
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    if text in _SWITCHES:
        return _SWITCHES[text]
    return text[:-1] if text[-1] in "iu" and text[-2:-1].isdigit() else text
