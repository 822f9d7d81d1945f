"""Loading what is known of a zone, as the record that the maths takes."""

from collections.abc import Iterator
from itertools import chain

from app import clock
from app.demand import zone as zone_maths
from app.demand.grid import condensed
from app.demand.record import Feed, Record
from app.demand.time import DAY, Instant
from app.errors import NotReady
from app.service.readings import ALWAYS
from app.service.zones import Zone, ZoneMeter
from app.store import exclusions, readings, weather
from app.store.database import Connection

CHUNK = 500_000
WEATHER_AHEAD = 9 * DAY


def load(connection: Connection, zone: Zone, start: Instant, end: Instant) -> Record:
    """The readings of a period, with the weather of that period and of the week after."""
    return Record(
        tuple(_feed(connection, meter, start, end) for meter in zone.meters),
        zone.settings.calendar(),
        weather.between(connection, zone.id, start, end + WEATHER_AHEAD),
        tuple((row.start, row.end) for row in exclusions.of_zone(connection, zone.id)),
    )


def tail(connection: Connection, zone: Zone, before: Instant | None = None) -> Record:
    """Each meter's last few usable readings: by default, those that are not in the future."""
    end = clock.now() + 1 if before is None else before
    feeds = (
        _read(connection, meter, ALWAYS[0], end, 16, last_usable=True) for meter in zone.meters
    )
    return Record(tuple(feeds), zone.settings.calendar())


def newest(connection: Connection, zone: Zone, before: Instant | None = None) -> Instant:
    record = tail(connection, zone, before)
    return _known(zone_maths.newest(record), record)


def latest(connection: Connection, zone: Zone) -> Instant:
    """The slot just after the zone's newest reading."""
    record = tail(connection, zone)
    return _known(zone_maths.latest(record), record)


def oldest(connection: Connection, zone: Zone, since: Instant) -> Instant:
    firsts = [_read(connection, meter, since, ALWAYS[1], 1).times for meter in zone.meters]
    return min((int(times[0]) for times in firsts if len(times)), default=since)


def _known(instant: Instant | None, record: Record) -> Instant:
    if instant is None:
        empty = ", ".join(repr(feed.meter.id) for feed in record.feeds if not len(feed.times))
        raise NotReady(
            f"Meter {empty} has no usable reading up to that time. "
            "POST at least two days of readings to /v1/readings. If you have, "
            "GET /v1/meters lists the names that they came under."
        )
    return instant


def _feed(connection: Connection, meter: ZoneMeter, start: Instant, end: Instant) -> Feed:
    def after(chunk: Feed) -> Iterator[Feed]:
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
) -> Feed:
    speaks_ua = meter.settings.quality == "ua"
    times, values = readings.samples(
        connection, meter.id, start, end, limit=limit, speaks_ua=speaks_ua, last_usable=last_usable
    )
    return Feed(meter.settings.meter(meter.name), times, values, meter.coefficient)
