"""Readings as every sender's format is turned into them."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from app.core.time import Instant

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
_LONGEST_QUOTE = 60


class Verdict(IntEnum):
    """What a quality code says of its reading."""

    BAD = 0
    GOOD = 1
    GOOD_IF_UA = 2  # a bare 0 is good in OPC UA and bad in OPC DA: the meter must say which


class Rejection(NamedTuple):
    row: int  # counted from 1: a file's line, or the place in a JSON list
    reason: str


def shown(sent: object) -> str:
    """Quote what a sender sent, short and printable, for a message."""
    return reprlib.repr(sent) if not isinstance(sent, str) else repr(sent[:_LONGEST_QUOTE])


@dataclass(frozen=True)
class Batch:
    """Columns of equal length, in the order sent. One instant may be there twice."""

    meters: list[str]
    row: np.ndarray  # as in a Rejection
    meter: np.ndarray  # places in `meters`
    time: np.ndarray
    value: np.ndarray  # finite, or NaN where the sender gave a state in place of a number
    quality: np.ndarray  # objects: the sender's code as text, or None
    verdict: np.ndarray
    rejected: list[Rejection]

    def take(self, places: np.ndarray | slice, rejected: list[Rejection]) -> "Batch":
        columns = (self.row, self.meter, self.time, self.value, self.quality, self.verdict)
        row, meter, time, value, quality, verdict = (column[places] for column in columns)
        used = np.bincount(meter, minlength=len(self.meters)) > 0
        meters = list(compress(self.meters, used.tolist()))
        meter = (used.cumsum() - 1)[meter]
        return Batch(meters, row, meter, time, value, quality, verdict, rejected)


@dataclass(frozen=True)
class ReadOptions:
    """What a body cannot say about itself."""

    arrived: Instant
    timezone: str | None = None
    meter: str | None = None
    encoding: str = "utf-8"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    # Asked only when times have no offset and `timezone` is not given.
    timezones_of: Callable[[list[str]], dict[str, str]] = lambda meters: {}
