"""Readings as every sender's format is turned into them."""

import reprlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from app.core.errors import BadInput
from app.core.names import normal_name
from app.core.time import Instant
from app.formats.history import History
from app.formats.limits import BATCH, MANY

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
Role = Literal["time", "timezone", "name", "value", "unit", "quality", "ignored"]
_LONGEST_QUOTE = 60
_SHORTEST_SERIES, _SWITCHES_A_READING, _ZIGZAG = 3, 0.8, 3


class Verdict(IntEnum):
    """What a quality code says of its reading."""

    BAD = 0
    GOOD = 1
    GOOD_IF_UA = 2  # a bare 0 is good in OPC UA and bad in OPC DA: the meter must say which


class Rejection(NamedTuple):
    row: int  # counted from 1: a file's line, or the place in a JSON list
    reason: str


class Question(BadInput):
    """A body that cannot be read until its sender gives one of the ReadOptions."""

    def __init__(self, doubt: str, option: str, choices: Sequence[str] = ()) -> None:
        flag = option.replace("_", "-")
        super().__init__(f"{doubt} Answer with --{flag} ({option}= in a request).")
        self.doubt, self.option, self.choices = doubt, option, list(choices)


class Column(NamedTuple):
    """A table's column, or a message's key or tag, and how it was read."""

    name: str  # "column 3" if it has no header
    role: Role


@dataclass
class Account:
    """How a body was read. Its batches share one, which is complete after the last of them."""

    columns: list[Column] = field(default_factory=list)
    stated_units: dict[str, str] = field(default_factory=dict)  # by meter, the first one stated
    unknown_qualities: set[str] = field(default_factory=set)  # their readings are used
    stamp: Literal["end"] | None = None  # if the header says that times end their intervals
    # For each meter that a series was given to keep it apart from another, the other's meter.
    separated: dict[str, str] = field(default_factory=dict)

    @property
    def ignored(self) -> list[str]:
        return [column.name for column in self.columns if column.role == "ignored"]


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
    account: Account = field(default_factory=Account)

    def overwritten(self) -> np.ndarray:
        """Pairs of places, shape (n, 2), that give one meter different values at one instant."""
        if len(self.meters) == len(self.time):
            return np.empty((0, 2), int)
        order = np.lexsort((self.time, self.meter))
        order = order[~np.isnan(self.value[order])]
        same = (np.diff(self.meter[order]) == 0) & (np.diff(self.time[order]) == 0)
        pairs = np.column_stack([order[:-1], order[1:]])
        return pairs[same & (np.diff(self.value[order]) != 0)]

    def interleaves(self, label: np.ndarray, *, is_name: bool) -> bool:
        """Whether some meter's readings alternate between series that have a `label` each.

        Unless the label is known for a name, their total variation must be far less apart than
        together.
        """
        rows = np.flatnonzero(~np.isnan(self.value))
        rows = rows[np.lexsort((self.time[rows], self.meter[rows]))]
        table = pd.DataFrame({"meter": self.meter, "label": label, "value": self.value}).iloc[rows]
        by_meter, by_series = table.groupby("meter"), table.groupby(["meter", "label"])
        together = by_meter["value"].diff().abs().groupby(table["meter"]).sum()
        apart = by_series["value"].diff().abs().groupby(table["meter"]).sum()
        switches = by_meter["label"].diff().abs().gt(0).groupby(table["meter"]).sum()
        sizes = by_series.size().groupby("meter")
        others = sizes.sum() - sizes.max()  # readings outside the longest series
        alternate = (switches >= _SWITCHES_A_READING * others) & (others > MANY * sizes.sum())
        differ = is_name | ((apart > 0) & (together > _ZIGZAG * apart))
        return bool((alternate & differ & (sizes.min() >= _SHORTEST_SERIES)).any())

    def split(self) -> Iterator["Batch"]:
        """Into batches of a size that one transaction stores."""
        if len(self.time) <= BATCH:
            yield self
            return
        for start in range(0, len(self.time), BATCH):
            yield self.take(slice(start, start + BATCH), [] if start else self.rejected)

    def take(self, places: np.ndarray | slice, rejected: list[Rejection]) -> "Batch":
        columns = (self.row, self.meter, self.time, self.value, self.quality, self.verdict)
        row, meter, time, value, quality, verdict = (column[places] for column in columns)
        used = np.bincount(meter, minlength=len(self.meters)) > 0
        meters = self.meters if used.all() else list(compress(self.meters, used.tolist()))
        meter = (used.cumsum() - 1)[meter]
        return Batch(meters, row, meter, time, value, quality, verdict, rejected, self.account)


@dataclass(frozen=True)
class ReadOptions:
    """What a body cannot say about itself."""

    arrived: Instant
    timezone: str | None = None
    meter: str | None = None
    encoding: str = "utf-8"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    # A column is given by its header, or by its number from 1.
    time_columns: Sequence[str] = ()  # several are joined by spaces: a date and an hour
    time_format: str | None = None  # as for strptime
    name_columns: Sequence[str] = ()  # those that name a row's meter
    columns: Sequence[str] = ()  # the columns of values to take
    skip_rows: int = 0  # lines at the top of a file
    prefix: str = ""  # put before each meter's name, as it is
    # Asked only when times have no offset and `timezone` is not given.
    timezones_of: Callable[[list[str]], dict[str, str]] = lambda meters: {}
    # Asked only about meters whose unit the body states. Their values are converted to the
    # answer; a meter that has none gets its values in the unit of Account.stated_units.
    units_of: Callable[[list[str]], dict[str, str]] = lambda meters: {}
    # The meters whose unit the user has given with the body. None stands for all the others.
    units_given: Collection[str | None] = ()
    history: History = field(default_factory=History)

    def meter_names(self, sent: list[str]) -> list[str]:
        """Each name in its one spelling, after the prefix."""
        if normal_name(joined := " ".join(sent)) != joined:  # one look settles the usual case
            sent = list(map(normal_name, sent))
        return [name and normal_name(self.prefix + name) for name in sent] if self.prefix else sent
