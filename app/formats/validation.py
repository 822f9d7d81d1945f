"""Unvalidated readings, as any reader finds them, and the checks that make batches of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from app.core.time import DAY, Duration, known_timezone, moment_of
from app.formats.batch import Account, Batch, ReadOptions, Rejection, Verdict, shown
from app.formats.limits import BATCH, EARLIEST, MAX_AHEAD, MAX_NAME, MAX_VALUE
from app.formats.text import factorize
from app.formats.values.local_time import near_repeated_hour, to_utc
from app.formats.values.numbers import is_blank
from app.formats.values.quality import is_state, verdict_of

_COLUMNS = ("row", "meter", "time", "local", "value", "quality", "verdict", "present")
_LATEST = 230 * 365 * DAY  # no time zone is asked about anything later
_FUTURE = "the time is too far in the future: check the sender's clock and the time zone"


@dataclass
class UnvalidatedReadings:
    """Columns as in a Batch. Each reading starts as good, with no quality code."""

    meters: list[str]
    row: np.ndarray
    meter: np.ndarray
    time: np.ndarray
    local: np.ndarray  # true where `time` is a local time
    value: np.ndarray
    rejected: list[Rejection] = field(default_factory=list)
    account: Account = field(default_factory=Account)

    def __post_init__(self) -> None:
        self.quality = np.empty(len(self.row), object)
        self.verdict = np.full(len(self.row), Verdict.GOOD, np.int8)
        # An empty or bad value is no reading, but its time still shows the order of the rows.
        self.present = np.ones(len(self.row), bool)

    def take(self, places: np.ndarray) -> Self:
        """Those readings, without the rejections."""
        taken = copy(self)
        vars(taken).update({name: getattr(self, name)[places] for name in _COLUMNS}, rejected=[])
        return taken

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The parts of one body, which share one list of meters."""
        joined = copy(parts[-1])
        for name in _COLUMNS:
            setattr(joined, name, np.concatenate([getattr(part, name) for part in parts]))
        joined.rejected = [rejection for part in parts for rejection in part.rejected]
        return joined

    def meter_at(self, place: int) -> str:
        return self.meters[self.meter[place]]

    def reject(self, wrong: np.ndarray, reason: str | Callable[[int], str]) -> None:
        """Reject the readings where `wrong` is true. The reason may depend on the place."""
        for place in np.flatnonzero(wrong & self.present).tolist():
            self.reject_one(place, reason if isinstance(reason, str) else reason(place))

    def reject_one(self, place: int, reason: str) -> None:
        if self.present[place]:
            self.rejected.append(Rejection(int(self.row[place]), reason))
            self.present[place] = False

    def not_a_number(self, place: int, sent: object) -> str:
        return f"the value {shown(sent)} of {shown(self.meter_at(place))} is not a finite number"

    def set_text(self, place: int, text: str) -> None:
        """Take text that stands where a number would: nothing, a state, or a mistake."""
        if is_blank(text):
            self.present[place] = False
        elif is_state(text.strip()):
            self.set_state(place, text.strip())
        else:
            self.reject_one(place, self.not_a_number(place, text))

    def set_state(self, place: int, state: str | None) -> None:
        self.value[place], self.verdict[place] = np.nan, Verdict.BAD
        if state and not _why_unstorable(state):
            self.quality[place] = state

    def set_qualities(
        self,
        distinct: Sequence[str | None],
        code: np.ndarray,
        places: slice = slice(None),
        rule: Callable[[str | None], Verdict] = verdict_of,
    ) -> None:
        """Give the readings at `places` their quality codes, which come factorized."""
        texts = [(text or "").strip() or None for text in distinct]
        faults = [text and _why_unstorable(text) for text in texts]
        verdicts = [Verdict.BAD if f else rule(t) for t, f in zip(texts, faults, strict=True)]
        self.quality[places] = np.array(texts, object)[code]
        self.verdict[places] = np.array(verdicts, np.int8)[code]
        if any(faults):
            for place, number in zip(range(len(self.row))[places], code.tolist(), strict=True):
                if faults[number]:
                    self.reject_one(place, f"the quality {faults[number]}")


def validate(
    readings: UnvalidatedReadings, options: ReadOptions, ahead: Duration = MAX_AHEAD
) -> Batch:
    """Check a whole body. A time may lie `ahead` of the body's arrival."""
    _check_cells(readings)
    return _batch(readings, _timezones(readings, options), options, ahead)


def validate_in_batches(
    parts: Iterable[UnvalidatedReadings], options: ReadOptions, ahead: Duration = MAX_AHEAD
) -> Iterator[Batch]:
    """Check the parts of a long body.

    Rows near a repeated hour wait for the last batch, when all that can tell them apart is known.
    """
    if options.timezone:
        known_timezone(options.timezone)
    held: list[UnvalidatedReadings] = []
    pending: list[UnvalidatedReadings] = []
    for part in parts:
        if pending and sum(len(p.row) + len(p.rejected) for p in (*pending, part)) > BATCH:
            ready, pending = UnvalidatedReadings.join(pending), []
            _check_cells(ready)
            timezones = _timezones(ready, options)
            waits = np.zeros(len(ready.row), bool)
            for timezone, places in timezones.items():
                waits[places] = near_repeated_hour(ready.time[places], timezone)
            held.append(ready.take(waits))
            ready.present &= ~waits
            yield from _split(_batch(ready, timezones, options, ahead))
        pending.append(part)
    if pending:
        yield from _split(validate(UnvalidatedReadings.join(held + pending), options, ahead))


def _split(batch: Batch) -> Iterator[Batch]:
    for start in range(0, len(batch.time) or 1, BATCH):
        yield batch.take(slice(start, start + BATCH), [] if start else batch.rejected)


def _why_unstorable(text: str) -> str | None:
    """What is wrong with a name or a quality code, if anything."""
    if not text:
        return "is missing"
    if len(text) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if not text.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        return "holds a NUL or a broken character"
    return None


def _check_cells(readings: UnvalidatedReadings) -> None:
    if any(faults := list(map(_why_unstorable, readings.meters))):
        wrong = np.array(faults, bool)[readings.meter]
        readings.reject(wrong, lambda place: f"the meter's name {faults[readings.meter[place]]}")
    for place in np.flatnonzero(np.abs(readings.value) > MAX_VALUE).tolist():
        reason = readings.not_a_number(place, float(readings.value[place]))
        readings.reject_one(place, f"{reason} within ±{MAX_VALUE:g}")
    readings.reject(readings.time < EARLIEST, "the time is before 1991: check the sender's clock")
    readings.reject(readings.time > _LATEST, _FUTURE)
    readings.local &= (readings.time >= EARLIEST) & (readings.time <= _LATEST)


def _timezones(readings: UnvalidatedReadings, options: ReadOptions) -> dict[str, np.ndarray]:
    """The places of the local times, by time zone. Those that have no zone are rejected."""
    local, meters = readings.local, readings.meters
    if not local.any():
        return {}
    if options.timezone:
        return {known_timezone(options.timezone): np.flatnonzero(local)}
    asked = [meters[meter] for meter in np.unique(readings.meter[local]).tolist()]
    known = options.timezones_of([name for name in asked if not _why_unstorable(name)])
    zones, zone = factorize([known.get(name) for name in meters])
    readings.reject(
        local & np.array([name not in known for name in meters])[readings.meter],
        lambda place: (
            f"the time has no UTC offset and {shown(readings.meter_at(place))} has no "
            "time zone: name one with --timezone (timezone= in a request)"
        ),
    )
    zone = zone[readings.meter]
    return {name: np.flatnonzero(local & (zone == i)) for i, name in enumerate(zones) if name}


def _batch(
    readings: UnvalidatedReadings,
    timezones: dict[str, np.ndarray],
    options: ReadOptions,
    ahead: Duration,
) -> Batch:
    """Convert the local times, and keep the readings that still stand."""
    for timezone, places in timezones.items():
        local = readings.time[places]
        readings.time[places], faults = to_utc(
            local, readings.meter[places], timezone, options.arrived
        )
        for row, fault in faults.items():
            readings.reject_one(places[row], f"{moment_of(local[row]):%Y-%m-%d %H:%M} {fault}")
    readings.reject(readings.time > options.arrived + ahead, _FUTURE)
    rejected = sorted(set(readings.rejected))  # a wide row's bad time counts once
    batch = Batch(**{column.name: getattr(readings, column.name) for column in fields(Batch)})
    return batch.take(readings.present, rejected)
