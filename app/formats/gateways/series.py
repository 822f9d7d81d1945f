"""Telegraf's and InfluxDB's series: a measurement with its tags, whose fields feed meters."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Any, NamedTuple

from app.core.errors import TooLarge
from app.core.time import ALWAYS
from app.formats.batch import Column, ReadOptions, Rejection
from app.formats.gateways.assignment import SentSeries, assign_meters
from app.formats.gateways.messages import Message, on_as_one, read_message
from app.formats.headers import DESCRIPTIONS, SCALES, column_as, role_of
from app.formats.limits import EARLIEST, MAX_AHEAD, MAX_KEYS, MAX_NAME
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.values.quality import QUALITY_RULES
from app.formats.values.units import is_flow_unit, is_unit, unit_in, unit_in_name

_DIGEST_BYTES = 8
_KEY_LENGTH = 2 * _DIGEST_BYTES + 1  # in a reading's name, the field follows it


class Series(NamedTuple):
    key: str  # a digest of the measurement and the tags, and a space
    source: str  # the same, without the host
    names: list[str]  # what may stand before a field in a meter's id, the usual one first
    statements: list[tuple[str, str, str]]  # role, key and value of tags that describe readings
    tags: frozenset[Column]
    unit: str | None  # that the measurement's name or a tag's value states


@lru_cache(maxsize=16_384)
def series_of(measurement: str, pairs: tuple[tuple[str, Any], ...]) -> Series:
    measurement, tags = measurement.strip(), {key: str(value) for key, value in sorted(pairs)}
    naming = ["meter"] if "meter" in tags else [key for key in tags if key != "host"]
    # A quality changes from line to line, so it does not tell one series from another.
    identity = {
        key: tags[key] for key in tags if key in naming or role_of(key) not in QUALITY_RULES
    }
    digest, source = _digest(measurement, identity), _digest(measurement, identity | {"host": None})
    parts = [measurement] * ("meter" not in tags) + [tags[key] for key in naming]
    others = [measurement] * ("meter" in tags) + [
        tags[key] for key in identity if key not in naming
    ]
    # Cut short, a name is still too long, but is cheap to repeat for each field.
    names = [".".join(parts + more)[: MAX_NAME + 1] for more in ([], others, [digest])]
    stated = [(role, key, tags[key]) for key in tags if (role := _describing_role(key, tags[key]))]
    in_tags = (unit_in_name(tags[key]) for key in tags if key != "host")
    unit = unit_in(measurement) or next(filter(None, in_tags), None)
    roles = dict.fromkeys(naming, "name") | {key: role for role, key, _ in stated}
    columns = _columns(tuple((key, roles.get(key)) for key in tags))
    return Series(f"{digest} ", f"{source} ", names, stated, columns, unit)


@lru_cache(maxsize=1024)
def _columns(roles: tuple[tuple[str, str | None], ...]) -> frozenset[Column]:
    """Series with the same keys share one set, which makes comparing them quick."""
    return frozenset(column_as(key, role) for key, role in roles)


def _digest(measurement: str, tags: dict[str, Any]) -> str:
    text = ascii((measurement, dict(sorted(tags.items()))))
    return blake2b(text.encode(), digest_size=_DIGEST_BYTES).hexdigest()


def _describing_role(key: str, value: object) -> str | None:
    """A number under "status" may be a pump's, and a "unit" may be a piece of plant."""
    role = role_of(key)
    if role in SCALES:  # a field called "scale" may weigh chlorine
        return role if isinstance(value, str) or key.lower() != "scale" else None
    if isinstance(value, str) and role == "timezone":
        return role
    if isinstance(value, str) and (role == "unit" or (not role and "/" in value)):
        return "unit" if (is_unit if role == "unit" else is_flow_unit)(value) else None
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
        if role := _describing_role(field, value):
            self.statements[role, field][row] = value
        elif field != "DataType":
            role = "value"
            self.readings += (row, self.series[row].key + field, time, value)
            if role_of(field) not in DESCRIPTIONS:
                self.plain.add(field)
        self.roles[field] = role

    def read(self, options: ReadOptions, *, in_milliseconds: bool = False) -> UnvalidatedReadings:
        rows, names, times, values = (self.readings[start::4] for start in range(4))
        tags = sorted(set().union(*{series.tags for series in self.series.values()}))
        if any(role in DESCRIPTIONS for _, role in tags):
            for row, series in self.series.items():
                for role, key, value in series.statements:
                    self.statements[role, key].setdefault(row, value)
        if len(self.statements) > MAX_KEYS:
            raise TooLarge(f"More than {MAX_KEYS} tags and fields state a quality or a unit.")
        columns = tags + [column_as(field, role) for field, role in self.roles.items()]
        stated = [(role, list(map(said.get, rows))) for (role, _), said in self.statements.items()]
        message = Message(self.rejected, rows, names, times, on_as_one(values), stated, columns)
        meters_of = partial(self._meters, options=options)
        return read_message(
            message, options, meters_of, self._units(), in_milliseconds=in_milliseconds
        )

    def _units(self) -> Callable[[str], str | None]:
        """The unit in each of the readings' names: its field's, or else its series'."""
        of_fields = {field: unit for field in self.roles if (unit := unit_in(field))}
        of_series = {series.key: series.unit for series in self.series.values() if series.unit}
        return lambda name: of_fields.get(name[_KEY_LENGTH:]) or of_series.get(name[:_KEY_LENGTH])

    def _meters(self, readings: UnvalidatedReadings, options: ReadOptions) -> list[str]:
        """The meter for each of the readings' names, which are a series' key and a field."""
        prefix, time = options.prefix, readings.time
        keys = [prefix + name for name in readings.meters] if prefix else readings.meters
        plausible = (time >= EARLIEST) & (time <= options.arrived + MAX_AHEAD)
        earliest = int(time.min(where=plausible, initial=ALWAYS[1]))
        if meters := options.history.present_meters(keys, earliest):
            return meters
        sent = []
        by_key = {series.key: series for series in self.series.values()}
        for key, name in zip(keys, readings.meters, strict=True):
            series, field = by_key[name[:_KEY_LENGTH]], name[_KEY_LENGTH:]
            ids = options.meter_names([f"{start}.{field}" for start in series.names])
            sent.append(SentSeries(key, prefix + series.source + field, ids, {}))
        columns = (one[plausible].tolist() for one in (readings.meter, time, readings.value))
        for place, instant, value in zip(*columns, strict=True):
            sent[place].values[instant] = value
        meters, readings.account.separated = assign_meters(sent, options)
        return meters
