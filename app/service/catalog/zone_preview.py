"""What new settings would change, and what they would cost a zone's history."""

from itertools import pairwise
from typing import Literal, NamedTuple

from app.core.time import ALWAYS, DAY, Period, moment_of
from app.service.catalog.schemas import Difference, MeterSettings, ZoneSettings
from app.service.catalog.zones import Setup
from app.store.catalog import meters as stored_meters
from app.store.catalog import zones
from app.store.engine.database import Connection, Database
from app.store.ingestion import readings

Action = Literal["create", "change", "none"]


class ZoneChange(NamedTuple):
    zone: str
    action: Action
    changes: list[Difference]
    days_before: int  # of history: the time in which every meter in service has readings
    days_after: int
    warnings: list[str]


class MeterChange(NamedTuple):
    meter: str
    action: Action
    changes: list[Difference]
    warnings: list[str]


class Preview(NamedTuple):
    zones: list[ZoneChange]
    meters: list[MeterChange]


def preview(database: Database, setup: Setup) -> Preview:
    with database.read() as connection:
        return Preview(
            [
                _zone_change(connection, name, new.of_zone(name))
                for name, new in setup.zones.items()
            ],
            [_meter_change(connection, *meter) for meter in setup.meters.items()],
        )


def _action(old: object, differences: list[Difference]) -> Action:
    return "create" if not old else "change" if differences else "none"


def _zone_change(connection: Connection, name: str, new: ZoneSettings) -> ZoneChange:
    found = zones.named(connection, name)
    old = ZoneSettings.stored(found[0].settings) if found else None
    spans = _reading_spans(connection, {*new.terms(), *(old.terms() if old else ())})
    before, after = _history_days(old, spans) if old else 0, _history_days(new, spans)
    other_meters, warnings = not old or old.meters != new.meters, []
    if after < before - 1:  # meters that report at different times can differ by a day
        warnings.append(
            f"Its history would shrink from {before:,} days to {after:,}. {_advice(new, spans)}"
        )
    elif not after and other_meters and (empty := _empty_meter(new, spans)):
        warnings.append(f"Meter {empty!r} has no readings, so the zone would have no demand.")
    if old and old.unit != new.unit and new.night_use and new.night_use == old.night_use:
        warnings.append(f"Its night use of {new.night_use:g} {old.unit} would become {new.unit}.")
    differences = [part for one in new.differences_from(old) for part in _by_meter(one)]
    return ZoneChange(name, _action(old, differences), differences, before, after, warnings)


def _by_meter(difference: Difference) -> list[Difference]:
    """A change of `meters` is shown for each meter whose term differs."""
    if difference.field != "meters":
        return [difference]
    old, new = difference.old or {}, difference.new
    changed = (name for name in old | new if old.get(name) != new.get(name))
    return [Difference(f"meters.{name}", old.get(name), new.get(name)) for name in changed]


def _meter_change(connection: Connection, name: str, new: MeterSettings) -> MeterChange:
    stored = next(iter(stored_meters.named(connection, [name])), None)
    old = MeterSettings(**stored.settings) if stored and stored.settings else None
    differences, warnings = new.differences_from(old), []
    if stored and old and differences and stored.watermark:
        users = ", ".join(stored_meters.zones_using(connection, stored.id)) or "no zone yet"
        warnings.append(f"Its stored readings would be read the new way. It feeds {users}.")
    return MeterChange(name, _action(old, differences), differences, warnings)


def _reading_spans(connection: Connection, names: set[str]) -> dict[str, Period]:
    """From the first reading to the last usable one, for those meters that have any."""
    spans = {}
    for meter in stored_meters.named(connection, names):
        ua = meter.settings.get("quality") == "ua"
        first, last = (
            readings.samples(connection, meter.id, ALWAYS, 1, ua=ua, last=last)[0]
            for last in (False, True)
        )
        if len(last):
            spans[meter.name] = int(first[0]), int(last[0]) + 1
    return spans


def _history_days(settings: ZoneSettings, spans: dict[str, Period]) -> int:
    terms = [
        (term.period(settings.timezone), spans.get(name, (0, 0)))
        for name, term in settings.terms().items()
    ]
    edges, known = sorted({edge for period, span in terms for edge in (*period, *span)}), 0
    for start, end in pairwise(edges):
        serving = [span for (since, until), span in terms if since <= start < until]
        if serving and all(first <= start < last for first, last in serving):
            known += end - start
    return round(known / DAY)


def _empty_meter(settings: ZoneSettings, spans: dict[str, Period]) -> str | None:
    """One that has no readings, while others of the zone have."""
    empty = [name for name in settings.terms() if name not in spans]
    return empty[0] if 0 < len(empty) < len(settings.terms()) else None


def _advice(settings: ZoneSettings, spans: dict[str, Period]) -> str:
    """It names the meter whose readings begin last, unless its date already allows for that."""
    late = {}
    for name, term in settings.terms().items():
        first = spans[name][0] if name in spans else ALWAYS[1]
        if first > term.period(settings.timezone)[0] + DAY:
            late[name] = first
    fix = "Give a new meter a 'from' date, and keep one that it replaces with an 'until' date."
    if not late:
        return fix
    name = max(late, key=late.__getitem__)
    if name not in spans:
        return f"Meter {name!r} has no readings. {fix}"
    began = moment_of(late[name], settings.timezone).date()
    return f"The readings of meter {name!r} begin on {began}. {fix}"
