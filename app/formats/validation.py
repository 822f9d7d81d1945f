"""Unvalidated readings, as any reader finds them, and the checks that make batches of them."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Self

import numpy as np

from app.core.time import DAY, Duration, known_timezone, moment_of
from app.core.units import conversion, kinds_of
from app.formats.batch import Account, Batch, History, ReadOptions, Rejection, Verdict, shown
from app.formats.limits import BATCH, EARLIEST, MAX_AHEAD, MAX_LITERAL, MAX_NAME, MAX_VALUE, MIB
from app.formats.text import factorize
from app.formats.values.local_time import near_repeated_hour, to_utc
from app.formats.values.numbers import is_blank
from app.formats.values.quality import QUALITY_RULES, is_state
from app.formats.values.times import NO_TIME
from app.formats.values.timezones import clock_of

_LATEST = 230 * 365 * DAY  # no time zone is asked about anything later
_FUTURE = "the time is too far in the future: check the sender's clock and the time zone"
_NAME_TIMEZONE = "name one with --timezone (timezone= in a request)"
_PARTITIONS = 256  # of the meters, for rows that wait on disk
_MOST_UNKNOWN_QUALITIES = 100  # that an account lists


@dataclass
class UnvalidatedReadings:
    """Columns as in a Batch. Each reading starts as good, with no quality code and no unit."""

    meters: list[str]
    row: np.ndarray
    meter: np.ndarray
    time: np.ndarray
    local: np.ndarray  # true where `time` is a local time
    timezone: np.ndarray  # objects: the zone that the sender stated for a local time, or None
    value: np.ndarray
    account: Account
    rejected: list[Rejection] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.quality, self.unit = np.empty(len(self.row), object), np.empty(len(self.row), object)
        self.verdict = np.full(len(self.row), Verdict.GOOD, np.int8)
        # An empty or bad value is no reading, but its time still shows the order of the rows.
        self.present = np.ones(len(self.row), bool)

    def columns(self, places: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        return {name: c[places] for name, c in vars(self).items() if isinstance(c, np.ndarray)}

    def with_columns(self, columns: dict[str, np.ndarray]) -> Self:
        """Other readings of the same body, without the rejections."""
        other = copy(self)
        vars(other).update(columns, rejected=[])
        return other

    def rename(self, meters: list[str]) -> None:
        """Give each meter another name. Those that get the same name become one."""
        if meters != self.meters:
            self.meters, place = factorize(meters)
            self.meter = place[self.meter]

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
        elif len(text) <= MAX_NAME and is_state(text.strip()):
            self.set_state(place, text.strip())
        else:
            self.reject_one(place, self.not_a_number(place, text))

    def set_state(self, place: int, state: str | None) -> None:
        self.value[place], self.verdict[place] = np.nan, Verdict.BAD
        if state and not why_unstorable(state):
            self.quality[place] = state

    def describe(
        self, role: str, cells: Sequence[str | None], code: np.ndarray, at: slice = slice(None)
    ) -> None:
        """Take what the sender states of the readings `at`: a unit, a time zone or a quality.

        The statements come factorized, as distinct cells and each reading's place among them.
        """
        texts = [(cell or "").strip() or None for cell in cells]
        if role not in QUALITY_RULES:
            stated = [None if is_blank(text or "") else text for text in texts]
            column, new = getattr(self, role)[at], np.array(stated, object)[code]
            np.copyto(column, new, where=~column.astype(bool))
        else:
            self._set_qualities(QUALITY_RULES[role], texts, code, at)

    def _set_qualities(
        self,
        rule: Callable[[str], Verdict | None],
        texts: list[str | None],
        code: np.ndarray,
        at: slice,
    ) -> None:
        if any(faults := [text and why_unstorable(text) for text in texts]):
            for place, number in zip(range(len(self.row))[at], code.tolist(), strict=True):
                if faults[number]:
                    self.reject_one(place, f"the quality {faults[number]}")
        words = [text for text, fault in zip(texts, faults, strict=True) if text and not fault]
        verdicts = {word: rule(word) for word in words}
        unknown = self.account.unknown_qualities
        new_words = [word for word in words if verdicts[word] is None]
        unknown.update(new_words[: _MOST_UNKNOWN_QUALITIES - len(unknown)])
        known = [verdicts.get(text or "") for text in texts]
        new = np.array([Verdict.GOOD if one is None else one for one in known], np.int8)[code]
        # Of several qualities a bad one stands, and a bare 0 gives way to one that is known.
        old, is_known = self.verdict[at], np.array([one is not None for one in known], bool)[code]
        stands = (new == Verdict.BAD) | (is_known & (old == Verdict.GOOD_IF_UA))
        stands = (stands | ~self.quality[at].astype(bool)) & (old != Verdict.BAD)
        np.copyto(self.quality[at], np.array(texts, object)[code], where=stands)
        np.copyto(old, new, where=stands)


def validate(
    readings: UnvalidatedReadings, options: ReadOptions, ahead: Duration = MAX_AHEAD
) -> Batch:
    """Check a whole body. A time may lie `ahead` of the body's arrival."""
    _check_cells(readings, options)
    return _batch(readings, _timezones(readings, options), options, ahead)


def validate_in_batches(
    parts: Iterable[UnvalidatedReadings], options: ReadOptions, ahead: Duration = MAX_AHEAD
) -> Iterator[Batch]:
    """Check the parts of a long body.

    Rows near a repeated hour wait on disk until all that can tell them apart is known. They are
    then checked a few meters at a time.
    """
    offsets: dict[int, list[int]] = defaultdict(list)
    with SpooledTemporaryFile(MIB) as waiting:
        for number, (ready, is_last) in enumerate(_joined(parts)):
            _check_cells(ready, options)
            timezones = _timezones(ready, options)
            if number or not is_last:
                waits = np.zeros(len(ready.row), bool)
                for timezone, places in timezones.items():
                    waits[places] = near_repeated_hour(ready.time[places], timezone)
                partition = np.where(waits, ready.meter % _PARTITIONS, -1)
                for one in np.unique(partition[waits]).tolist():
                    offsets[one].append(waiting.tell())
                    pickle.dump(ready.columns(np.flatnonzero(partition == one)), waiting)
                ready.present &= ~waits
                timezones = {name: places[~waits[places]] for name, places in timezones.items()}
            yield from _batch(ready, timezones, options, ahead).split()
        held = (_join([_load(ready, waiting, at) for at in places]) for places in offsets.values())
        for readings, _ in _joined(held):
            yield from _batch(readings, _timezones(readings, options), options, ahead).split()


def _load(like: UnvalidatedReadings, file: IO[bytes], offset: int) -> UnvalidatedReadings:
    file.seek(offset)
    return like.with_columns(pickle.load(file))


def _joined(parts: Iterable[UnvalidatedReadings]) -> Iterator[tuple[UnvalidatedReadings, bool]]:
    """The parts, joined up to the size of a batch, each with whether it is the last."""
    pending: list[UnvalidatedReadings] = []
    for part in parts:
        if pending and sum(len(p.row) + len(p.rejected) for p in (*pending, part)) > BATCH:
            ready, pending = _join(pending), []
            yield ready, False
        pending.append(part)
    if pending:
        yield _join(pending), True


def _join(parts: list[UnvalidatedReadings]) -> UnvalidatedReadings:
    if len(parts) == 1:
        return parts[0]
    columns = {name: np.concatenate([vars(p)[name] for p in parts]) for name in parts[0].columns()}
    joined = parts[0].with_columns(columns)
    joined.rejected = list(chain.from_iterable(part.rejected for part in parts))
    return joined


def why_unstorable(text: str) -> str | None:
    """What is wrong with a name or a quality code, if anything."""
    if not text:
        return "is missing"
    if len(text) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if not text.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        return "holds a NUL or a broken character"
    return None


def _check_names(readings: UnvalidatedReadings) -> None:
    names = readings.meters
    if all(names) and max(map(len, names), default=0) <= MAX_NAME and "".join(names).isprintable():
        return
    faults = list(map(why_unstorable, names))
    wrong = np.array(faults, bool)[readings.meter]
    readings.reject(wrong, lambda place: f"the meter's name {faults[readings.meter[place]]}")


def _check_cells(readings: UnvalidatedReadings, options: ReadOptions) -> None:
    _check_names(readings)
    _convert_units(readings, options)
    for place in np.flatnonzero(np.abs(readings.value) > MAX_VALUE).tolist():
        reason = readings.not_a_number(place, float(readings.value[place]))
        readings.reject_one(place, f"{reason} within ±{MAX_VALUE:g}")
    readings.reject(readings.time < EARLIEST, "the time is before 1991: check the sender's clock")
    readings.reject(readings.time > _LATEST, _FUTURE)
    readings.local &= (readings.time >= EARLIEST) & (readings.time <= _LATEST)


def _convert_units(readings: UnvalidatedReadings, options: ReadOptions) -> None:
    """To each meter's declared unit, or else to the first that the body states for it."""
    places = np.flatnonzero(readings.unit.astype(bool))
    if not len(places := places[readings.present[places] & ~np.isnan(readings.value[places])]):
        return
    names = [readings.meters[meter] for meter in readings.meter[places].tolist()]
    pairs, pair = factorize(list(zip(names, readings.unit[places], strict=True)))
    declared, stated = options.units_of(list(set(names))), readings.account.stated_units
    factors, reasons = [], []
    for name, sent in pairs:
        unit = shown(sent[:MAX_LITERAL].strip("[]() "))[1:-1]
        first = stated.setdefault(name, next(iter(kinds_of(unit).values()), unit))
        target = declared.get(name, first)
        factors.append(conversion(unit, target) or np.nan)
        reasons.append(f"{shown(name)} is in {target}, and '{unit}' cannot be converted to that")
    factor = np.array(factors)[pair]
    with np.errstate(over="ignore"):
        readings.value[places] *= factor
    for wrong in np.flatnonzero(np.isnan(factor)).tolist():
        readings.reject_one(places[wrong], reasons[pair[wrong]])


def _timezones(readings: UnvalidatedReadings, options: ReadOptions) -> dict[str, np.ndarray]:
    """The places of the local times, by time zone. Those that have no zone are rejected.

    The zone that the sender states goes first, then the request's, then the meter's.
    """
    if not readings.local.any():
        return {}
    named = options.timezone and known_timezone(options.timezone)
    unstated = readings.local & ~readings.timezone.astype(bool)
    if named and (unstated == readings.local).all():
        return {named: np.flatnonzero(unstated)}
    zone = np.empty(len(readings.row), object)
    if len(places := np.flatnonzero(readings.local & ~unstated)):
        labels, label = factorize(readings.timezone[places].tolist())
        clocks = [clock_of(text[:MAX_LITERAL], named) for text in labels]
        zone[places] = np.array([c if isinstance(c, str) else None for c in clocks], object)[label]
        offset = np.array([c if isinstance(c, int) else NO_TIME for c in clocks])[label]
        fixed = places[offset != NO_TIME]
        readings.time[fixed] -= offset[offset != NO_TIME]
        readings.local[fixed] = False
    if named:
        zone[unstated] = named
    elif unstated.any():
        asked = [readings.meters[meter] for meter in np.unique(readings.meter[unstated]).tolist()]
        known = options.timezones_of([name for name in asked if not why_unstorable(name)])
        of_meter = np.array(list(map(known.get, readings.meters)), object)
        zone[unstated] = of_meter[readings.meter[unstated]]
    readings.reject(
        readings.local & ~zone.astype(bool),
        lambda place: (
            f"{shown(stated)} is no time zone, or means several: {_NAME_TIMEZONE}"
            if (stated := readings.timezone[place])
            else f"the time has no UTC offset and {shown(readings.meter_at(place))} has no "
            f"time zone: {_NAME_TIMEZONE}"
        ),
    )
    names, number = factorize(zone.tolist())
    return {name: np.flatnonzero(number == i) for i, name in enumerate(names) if name}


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
            local,
            readings.meter[places],
            timezone,
            options.arrived,
            partial(_is_resent, readings, places, options.history),
        )
        for row, fault in faults.items():
            readings.reject_one(places[row], f"{moment_of(local[row]):%Y-%m-%d %H:%M} {fault}")
    readings.reject(readings.time > options.arrived + ahead, _FUTURE)
    rejected = sorted(set(readings.rejected))  # a wide row's bad time counts once
    batch = Batch(**{column.name: getattr(readings, column.name) for column in fields(Batch)})
    return batch.take(readings.present, rejected)


def _is_resent(
    readings: UnvalidatedReadings,
    places: np.ndarray,
    history: History,
    rows: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> bool:
    """Whether rows that arrive in the second pass of a repeated hour are those of its first.

    They must be stored there already. A steady flow could repeat them by chance, so they must
    also vary, or the second pass must have its own readings.
    """
    values, meter = readings.value[places[rows]], readings.meter_at(places[rows[0]])
    if not np.array_equal(values, history.values_at(meter, first), equal_nan=True):
        return False
    return len(set(values.tolist())) > 1 or not np.isnan(history.values_at(meter, second)).all()
