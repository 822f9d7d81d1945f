"""Loading what is known of a zone, as the `ZoneData` that the maths takes."""

from collections.abc import Callable
from dataclasses import replace

from app import clock
from app.core.errors import NotReady
from app.core.time import ALWAYS, DAY, WEEK, Instant, Period, slot_of
from app.metering import zone as zone_maths
from app.metering.boundary import boundary_changes
from app.metering.resampling import longest_hold
from app.metering.zone_data import MeterSeries, ZoneData
from app.service.catalog.zones import Zone, ZoneMeter
from app.service.ingestion import meter_series
from app.store.catalog import exclusions
from app.store.engine.database import Connection, Database
from app.store.ingestion import weather

LAST_READINGS = 16  # enough to tell the step of a meter
LONGEST_OFF = 52 * WEEK  # a zone that has drawn nothing for longer is taken to be closed
WEATHER_AHEAD = 9 * DAY


def load(connection: Connection, zone: Zone, start: Instant, end: Instant) -> ZoneData:
    """The readings of a period, with the weather of that period and of the week after."""
    excluded = exclusions.of_zone(connection, zone.id)
    return replace(
        load_readings(connection, zone, start, end),
        weather=weather.between(connection, zone.id, start, end + WEATHER_AHEAD),
        excluded=tuple((one.start, one.end) for one in excluded),
        no_water=tuple((one.start, one.end) for one in excluded if one.cause == "no_water"),
        meter_faults=tuple((one.start, one.end) for one in excluded if one.cause == "meter_fault"),
    )


def load_readings(connection: Connection, zone: Zone, start: Instant, end: Instant) -> ZoneData:
    """Without the weather and the excluded periods."""
    moves = boundary_changes([(meter.coefficient, meter.period) for meter in zone.meters])
    series = tuple(_series(connection, meter, start, end) for meter in zone.meters)
    return ZoneData(series, zone.settings.calendar(), boundary_changes=moves)


def load_with_past(
    connection: Connection, zone: Zone, start: Instant, end: Instant, *, each_meter: bool = False
) -> ZoneData:
    """As `load`, but if the zone draws nothing, back to a fortnight of its flow.

    Only those weeks tell a meter that has died at zero from a zone that is off at times. With
    `each_meter`, it goes back for any one meter that passes nothing.
    """

    def is_off(data: ZoneData, first: Instant) -> bool:
        parts = [(one,) for one in data.meter_series] if each_meter else [data.meter_series]
        zones = (replace(data, meter_series=part) for part in parts)
        return any(zone_maths.draws_nothing(one, first, first + WEEK) for one in zones)

    since, data = slot_of(start), load(connection, zone, start, end)
    while start - since < LONGEST_OFF and is_off(data, since + 2 * WEEK):
        since = 2 * since - slot_of(start) - 4 * WEEK  # twice as far each time
        data = load(connection, zone, since, end)
    return data


class Past:
    """A zone's data before `end`, loaded as far back as is asked for.

    After a backfill, the reference forecast of each day asks for much the same weeks.
    """

    def __init__(self, database: Database, zone: Zone, end: Instant) -> None:
        self._database, self._zone, self._start, self._end = database, zone, end, end
        self._data: ZoneData | None = None

    def between(self, start: Instant, end: Instant) -> ZoneData:
        if not self._data or start < self._start:
            with self._database.read() as connection:
                self._start, self._data = start, load(connection, self._zone, start, self._end)
        return self._data.between(start, end)


def newest(connection: Connection, zone: Zone, before: Instant | None = None) -> Instant:
    """The time of the zone's newest usable reading: by default, that is not in the future."""
    return _from_last_readings(zone_maths.newest, connection, zone, before)


def latest(connection: Connection, zone: Zone) -> Instant:
    """The slot just after the zone's newest reading."""
    return _from_last_readings(zone_maths.latest, connection, zone, None)


def oldest(connection: Connection, zone: Zone, since: Instant) -> Instant:
    period = since, ALWAYS[1]
    firsts = [
        meter_series.read(connection, one, _in_service(one, period), 1).times for one in zone.meters
    ]
    return min((int(times[0]) for times in firsts if len(times)), default=since)


def _from_last_readings(
    find: Callable[[ZoneData], Instant | None],
    connection: Connection,
    zone: Zone,
    end: Instant | None,
) -> Instant:
    period = ALWAYS[0], clock.now() + 1 if end is None else end
    last = tuple(
        meter_series.read(connection, meter, _in_service(meter, period), LAST_READINGS, last=True)
        for meter in zone.meters
    )
    data = ZoneData(last, zone.settings.calendar())
    if (instant := find(data)) is None:
        empty = ", ".join(repr(one.meter.id) for one in data.in_service() if not len(one.times))
        raise NotReady(
            f"Meter {empty} has no usable reading up to that time. "
            "POST at least two days of readings to /v1/readings. If you have, "
            "GET /v1/meters lists the names that they came under."
        )
    return instant


def _in_service(meter: ZoneMeter, period: Period) -> Period:
    return max(period[0], meter.period[0]), min(period[1], meter.period[1])


def _series(connection: Connection, meter: ZoneMeter, start: Instant, end: Instant) -> MeterSeries:
    # A reading just outside the meter's dates may stand for time within them.
    margin = longest_hold(meter.settings.meter(meter.name))
    start, end = max(start, meter.period[0] - margin), min(end, meter.period[1] + margin)
    return meter_series.load(connection, meter, start, end)
