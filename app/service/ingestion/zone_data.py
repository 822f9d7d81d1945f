"""Loading what is known of a zone, as the record that the maths takes."""

from collections.abc import Iterator
from itertools import chain

from app import clock
from app.core.errors import NotReady
from app.core.time import DAY, Instant
from app.metering import zone as zone_maths
from app.metering.resampling import condensed
from app.metering.zone_data import MeterSeries, ZoneData
from app.service.catalog.zones import Zone, ZoneMeter
from app.service.ingestion.readings import ALWAYS
from app.store import exclusions, readings, weather
from app.store.engine.database import Connection

CHUNK = 500_000
WEATHER_AHEAD = 9 * DAY


def load(connection: Connection, zone: Zone, start: Instant, end: Instant) -> ZoneData:
    """The readings of a period, with the weather of that period and of the week after."""
    return ZoneData(
        tuple(_series(connection, meter, start, end) for meter in zone.meters),
        zone.settings.calendar(),
        weather.between(connection, zone.id, start, end + WEATHER_AHEAD),
        tuple((row.start, row.end) for row in exclusions.of_zone(connection, zone.id)),
    )


def tail(connection: Connection, zone: Zone, before: Instant | None = None) -> ZoneData:
    """Each meter's last few usable readings: by default, those that are not in the future."""
    end = clock.now() + 1 if before is None else before
    meter_series = (
        _read(connection, meter, ALWAYS[0], end, 16, last_usable=True) for meter in zone.meters
    )
    return ZoneData(tuple(meter_series), zone.settings.calendar())


def newest(connection: Connection, zone: Zone, before: Instant | None = None) -> Instant:
    data = tail(connection, zone, before)
    return _known(zone_maths.newest(data), data)


def latest(connection: Connection, zone: Zone) -> Instant:
    """The slot just after the zone's newest reading."""
    data = tail(connection, zone)
    return _known(zone_maths.latest(data), data)


def oldest(connection: Connection, zone: Zone, since: Instant) -> Instant:
    firsts = [_read(connection, meter, since, ALWAYS[1], 1).times for meter in zone.meters]
    return min((int(times[0]) for times in firsts if len(times)), default=since)


def _known(instant: Instant | None, data: ZoneData) -> Instant:
    if instant is None:
        empty = ", ".join(
            repr(series.meter.id) for series in data.meter_series if not len(series.times)
        )
        raise NotReady(
            f"Meter {empty} has no usable reading up to that time. "
            "POST at least two days of readings to /v1/readings. If you have, "
            "GET /v1/meters lists the names that they came under."
        )
    return instant


def _series(connection: Connection, meter: ZoneMeter, start: Instant, end: Instant) -> MeterSeries:
    def after(chunk: MeterSeries) -> Iterator[MeterSeries]:
        while len(chunk.times) == CHUNK:
            chunk = _read(connection, meter, int(chunk.times[-1]) + 1, end, CHUNK)
            yield chunk

    first = _read(connection, meter, start, end, CHUNK)
    # Years of readings seconds apart would not fit in memory.
    return first if len(first.times) < CHUNK else condensed(chain([first], after(first)))


def _read(
    connection: Connection,
    meter: ZoneMeter,
    start: Instant,
    end: Instant,
    limit: int,
    *,
    last_usable: bool = False,
) -> MeterSeries:
    speaks_ua = meter.settings.quality == "ua"
    times, values = readings.samples(
        connection, meter.id, start, end, limit=limit, speaks_ua=speaks_ua, last_usable=last_usable
    )
    return MeterSeries(meter.settings.meter(meter.name), times, values, meter.coefficient)
