"""The checks and conversions that make batches of unvalidated readings."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from app.core.time import DAY, Duration, known_timezone, moment_of
from app.core.units import conversion, kinds_of
from app.formats.batch import Batch, ReadOptions, shown
from app.formats.history import History
from app.formats.limits import BATCH, EARLIEST, MAX_AHEAD, MAX_LITERAL, MAX_NAME, MAX_VALUE, MIB
from app.formats.text import factorize, why_unstorable
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.values.local_time import near_repeated_hour, to_utc
from app.formats.values.times import NO_TIME
from app.formats.values.timezones import clock_of
from app.formats.values.units import IN_DOUBT, bare_unit, is_unknown_flow_unit

_LATEST = 230 * 365 * DAY  # no time zone is asked about anything later
_FUTURE = "the time is too far in the future: check the sender's clock and the time zone"
_NAME_TIMEZONE = "name one with --timezone (timezone= in a request)"
_PARTITIONS = 256  # of the meters, for rows that wait on disk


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
        unit = shown(bare_unit(sent))[1:-1]
        if is_unknown_flow_unit(unit):
            factors.append(np.nan)
            reasons.append(f"the unit '{unit}' is not known: write it as m3/h, L/s or the like")
            continue
        if unit.endswith(IN_DOUBT):
            unit = unit.removesuffix(IN_DOUBT)
            agrees = name not in declared or conversion(unit, declared[name]) == 1
            factors.append(1.0 if agrees else np.nan)
            reasons.append(
                f"{shown(name)} is in {declared.get(name)}, and '{unit}' in its name may be its "
                "unit or a capacity: state the unit"
            )
            continue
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
