"""Telegraf's and InfluxDB's series: a measurement with its tags, whose fields feed meters."""

from collections import defaultdict
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from app.core.errors import TooLarge
from app.formats.batch import ReadOptions, Rejection
from app.formats.gateways.messages import Message, on_as_one, read_message
from app.formats.headers import DESCRIPTIONS, column_as, is_unit, role_of
from app.formats.limits import MAX_KEYS, MAX_NAME
from app.formats.validation import UnvalidatedReadings
from app.formats.values.quality import QUALITY_RULES

_DIGEST_BYTES = 8


class Series(NamedTuple):
    key: str  # a digest of the measurement and every tag, and a space
    source: tuple[str, str | None]  # the measurement and the host
    names: list[str]  # what may stand before a field in a meter's id, the usual one first
    statements: list[tuple[str, str, str]]  # role, key and value of tags that describe readings
    tags: tuple[tuple[str, str | None], ...]  # each key, and its role


@lru_cache(maxsize=16_384)
def series_of(measurement: str, pairs: tuple[tuple[str, Any], ...]) -> Series:
    tags = {key: str(value) for key, value in sorted(pairs)}
    digest = blake2b(ascii((measurement, tags)).encode(), digest_size=_DIGEST_BYTES).hexdigest()
    naming = ["meter"] if "meter" in tags else [key for key in tags if key != "host"]
    parts = [measurement] * ("meter" not in tags) + [tags[key] for key in naming]
    others = [measurement] * ("meter" in tags) + [tags[key] for key in tags if key not in naming]
    # Cut short, a name is still too long, but is cheap to repeat for each field.
    names = [".".join(parts + more)[: MAX_NAME + 1] for more in ([], others, [digest])]
    roles = {key: _describing_role(key, value) for key, value in tags.items()}
    return Series(
        f"{digest} ",
        (measurement, tags.get("host")),
        names,
        [(role, key, tags[key]) for key, role in roles.items() if role],
        tuple((key, role or ("name" if key in naming else None)) for key, role in roles.items()),
    )


def _describing_role(key: str, value: object) -> str | None:
    """A number under "status" may be a pump's, and a "unit" may be a piece of plant."""
    role = role_of(key)
    if role == "unit":
        return role if isinstance(value, str) and is_unit(value) else None
    if role == "quality" and key.lower() != "quality":
        return role if isinstance(value, str) and not value.isdigit() else None
    is_count = role != "quality" and not isinstance(value, str) and value not in (0, 1)
    return role if role in QUALITY_RULES and not is_count else None


class Metrics:
    """The metrics of one body. A parser adds the readings of `plain` fields itself, for speed."""

    def __init__(self) -> None:
        self.rejected: list[Rejection] = []
        self.readings: list[Any] = []  # row, the series' key + the field, time, value; and so on
        self.series: dict[int, Series] = {}  # by row
        self.statements: dict[Any, dict[int, Any]] = defaultdict(dict)  # by role and key, then row
        self.roles: dict[str, str | None] = {}  # by field
        self.plain: set[str] = set()  # fields that describe nothing, whatever they hold

    def add(self, row: int, field: str, time: Any, value: Any) -> None:
        role = "quality" if field == "Quality" else _describing_role(field, value)
        if role:
            self.statements[role, field][row] = value
        elif field != "DataType":
            role = "value"
            self.readings += (row, self.series[row].key + field, time, value)
            if role_of(field) not in DESCRIPTIONS:
                self.plain.add(field)
        self.roles[field] = role

    def read(self, options: ReadOptions, *, in_milliseconds: bool = False) -> UnvalidatedReadings:
        rows, names, times, values = (self.readings[start::4] for start in range(4))
        for row, series in self.series.items():
            for role, key, value in series.statements:
                self.statements[role, key].setdefault(row, value)
        if len(self.statements) > MAX_KEYS:
            raise TooLarge(f"More than {MAX_KEYS} tags and fields state a quality or a unit.")
        tags = chain.from_iterable(dict.fromkeys([series.tags for series in self.series.values()]))
        columns = [column_as(key, role) for key, role in chain(tags, self.roles.items())]
        stated = [(role, list(map(said.get, rows))) for (role, _), said in self.statements.items()]
        message = Message(self.rejected, rows, names, times, on_as_one(values), stated, columns)
        readings = read_message(message, options, in_milliseconds=in_milliseconds)
        keys = [options.prefix + key for key in readings.meters]
        meters: list[Any] = options.history.meters_of(keys)
        if None in meters:
            self._assign(meters, readings, options)
        readings.rename(meters)
        return readings

    def _assign(
        self, meters: list[Any], readings: UnvalidatedReadings, options: ReadOptions
    ) -> None:
        """Give each new series' field the first of its ids that no other series feeds at the time.

        A series that only follows another, as when a gateway has moved, takes over its meter.
        """
        rows_of: dict[Any, Any] = pd.Series(readings.meter).groupby(readings.meter).indices
        series = {place: self.series[readings.row[rows[0]]] for place, rows in rows_of.items()}
        ids = {
            place: [options.meter_name(f"{name}.{field}") for name in series[place].names]
            for place, (_, field) in enumerate(key.split(" ", 1) for key in readings.meters)
            if meters[place] is None
        }
        fed = options.history.fed_by_series([meter for some in ids.values() for meter in some])
        feeds: dict[str, _Feed] = {}
        for place in sorted(rows_of, key=ids.__contains__):  # known series first
            rows = rows_of[place][~np.isnan(readings.value[rows_of[place]])]
            feed = _Feed(series[place].source, readings.time[rows], readings.value[rows])
            for meter in ids.get(place, ()):
                meters[place] = meter
                stored = options.history.values_at(meter, feed.times) if meter in fed else np.nan
                if not (feed.differs_from(stored) or (meter in feeds and feeds[meter].meets(feed))):
                    break
            feeds.setdefault(meters[place], feed).extend(feed)
        options.history.remember({options.prefix + readings.meters[p]: meters[p] for p in ids})


class _Feed:
    """What one body gives a meter."""

    def __init__(self, source: object, times: np.ndarray, values: np.ndarray) -> None:
        self.source, self.times, self.values = source, times, values
        self.latest = times.max(initial=0)
        self.by_time = dict(zip(times.tolist(), values.tolist(), strict=True))

    def differs_from(self, values: np.ndarray | float) -> bool:
        return bool(((self.values != values) & ~np.isnan(values)).any())

    def meets(self, other: "_Feed") -> bool:
        if other.source != self.source and (other.times <= self.latest).any():
            return True
        return any(self.by_time.get(time, value) != value for time, value in other.by_time.items())

    def extend(self, other: "_Feed") -> None:
        self.latest = max(self.latest, other.latest)
        self.by_time |= other.by_time
