"""When the readings of meters that report on change arrive.

The silence of such a meter means "unchanged". If it delivers late or in batches, that is known only
once a change would have had the time to come.
"""

from typing import NamedTuple

from app.core.time import Instant
from app.detection.config import DetectionConfig
from app.metering.zone_data import ZoneData


class Delivery(NamedTuple):
    """The readings that one round found to be new."""

    arrived: Instant
    oldest: Instant
    newest: Instant


Deliveries = dict[str, list[Delivery]]  # each meter's last ones, oldest first


def with_new(
    deliveries: Deliveries, data: ZoneData, now: Instant, config: DetectionConfig
) -> Deliveries:
    """With what has arrived since the last round. A meter's history counts as on time."""
    found = {}
    for series in data.meter_series:
        if series.meter.on_change and len(series.times):
            newest = int(series.times[-1])
            past = deliveries.get(series.meter.id) or [Delivery(newest, newest, newest)]
            if len(new := series.times[series.times > past[-1].newest]):
                past = [*past, Delivery(now, int(new[0]), newest)]
            found[series.meter.id] = past[-config.deliveries_kept :]
    return found


def late_meters(
    deliveries: Deliveries, now: Instant, config: DetectionConfig
) -> dict[str, Instant]:
    """Those that are late by habit, each with the time up to which its changes have come.

    Of a meter's deliveries, the worst is left out: one outage is no habit.
    """
    heard_until = {}
    for meter, past in deliveries.items():
        delay = sorted([0, *(one.arrived - one.oldest for one in past)])[-2]
        if delay > config.late_change:
            # A batch is up to date when it comes, and a slow link never is.
            lag = sorted(one.arrived - one.newest for one in past)[-2]
            heard_until[meter] = max(now - delay, past[-1].arrived - lag)
    return heard_until


def unproven_meters(deliveries: Deliveries, now: Instant, config: DetectionConfig) -> set[str]:
    """Those not known to be punctual: with only a history, late last time, or late by habit."""
    doubted = {
        meter
        for meter, past in deliveries.items()
        if len(past) == 1 or past[-1].arrived - past[-1].oldest > config.late_change
    }
    return doubted | late_meters(deliveries, now, config).keys()
