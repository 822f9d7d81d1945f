"""Loading what is known of a zone, as the `ZoneData` that the maths takes."""

from collections.abc import Callable, Iterator

from app import clock
from app.core.errors import NotReady
from app.core.time import DAY, Instant, Period
from app.metering import zone as zone_maths
from app.metering.resampling import condensed
from app.metering.zone_data import MeterSeries, ZoneData
from app.service.catalog.zones import Zone, ZoneMeter
from app.service.ingestion.readings import ALWAYS
from app.store import exclusions, readings, weather
from app.store.engine.database import Connection

CHUNK = 500_000  # readings
LAST_READINGS = 16  # enough to tell the step of a meter
WEATHER_AHEAD = 9 * DAY


def load(connection: Connection, zone: Zone, start: Instant, end: Instant) -> ZoneData:
    """The readings of a period, with the weather of that period and of the week after."""
    return ZoneData(
        tuple(_series(connection, meter, start, end) for meter in zone.meters),
        zone.settings.calendar(),
        weather.between(connection, zone.id, start, end + WEATHER_AHEAD),
        tuple((one.start, one.end) for one in exclusions.of_zone(connection, zone.id)),
    )


def newest(connection: Connection, zone: Zone, before: Instant | None = None) -> Instant:
    """The time of the zone's newest usable reading: by default, that is not in the future."""
    return _from_last_readings(zone_maths.newest, connection, zone, before)


def latest(connection: Connection, zone: Zone) -> Instant:
    """The slot just after the zone's newest reading."""
    return _from_last_readings(zone_maths.latest, connection, zone, None)


def oldest(connection: Connection, zone: Zone, since: Instant) -> Instant:
    firsts = [_read(connection, meter, (since, ALWAYS[1]), 1).times for meter in zone.meters]
    return min((int(times[0]) for times in firsts if len(times)), default=since)


def _from_last_readings(
    find: Callable[[ZoneData], Instant | None],
    connection: Connection,
    zone: Zone,
    end: Instant | None,
) -> Instant:
    period = ALWAYS[0], clock.now() + 1 if end is None else end
    last = tuple(_read(connection, one, period, LAST_READINGS, last=True) for one in zone.meters)
    instant = find(ZoneData(last, zone.settings.calendar()))
    if instant is None:
        empty = ", ".join(repr(series.meter.id) for series in last if not len(series.times))
        raise NotReady(
            f"Meter {empty} has no usable reading up to that time. "
            "POST at least two days of readings to /v1/readings. If you have, "
            "GET /v1/meters lists the names that they came under."
        )
    return instant


def _series(connection: Connection, meter: ZoneMeter, start: Instant, end: Instant) -> MeterSeries:
    def chunks_from(chunk: MeterSeries) -> Iterator[MeterSeries]:
        yield chunk
        while len(chunk.times) == CHUNK:
            chunk = _read(connection, meter, (int(chunk.times[-1]) + 1, end), CHUNK)
            yield chunk

    first = _read(connection, meter, (start, end), CHUNK)
    # Years of readings seconds apart would not fit in memory.
    return first if len(first.times) < CHUNK else condensed(chunks_from(first))


def _read(
    connection: Connection, meter: ZoneMeter, period: Period, limit: int, *, last: bool = False
) -> MeterSeries:
    ua = meter.settings.quality == "ua"
    times, values = readings.samples(connection, meter.id, period, limit, ua=ua, last=last)
    return MeterSeries(meter.settings.meter(meter.name), times, values, meter.coefficient)
