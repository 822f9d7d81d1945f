"""A zone's forecast from a given start."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app import clock
from app.core.errors import BadInput, NotReady
from app.core.time import WEEK, Duration, Instant, slot_of
from app.forecasting.forecast import (
    CONTEXT,
    LONGEST_SILENCE,
    STALE_AFTER,
    Forecast,
    forecast,
    too_old,
    usable_past,
)
from app.forecasting.sums import Estimate
from app.forecasting.total import total
from app.metering.zone import demand
from app.metering.zone_data import Weather, ZoneData
from app.service.catalog.zones import Zone
from app.service.forecasting import models
from app.service.ingestion import zone_data
from app.store.engine.database import Database

WHOLE = 1.02  # shares of a meter are rounded, as in 0.34 + 0.34 + 0.33


@dataclass(frozen=True)
class Issued:
    zone: Zone
    model: int
    passed_validation: bool
    issued: Instant
    start: Instant
    newest_reading: Instant  # of a meter that was not stuck
    forecast: Forecast
    data: ZoneData  # what it was made from

    @property
    def stale(self) -> bool:
        return self.start - self.newest_reading > STALE_AFTER


def issue(
    database: Database,
    zone: Zone,
    start: Instant | Literal["latest"],
    temperature_offset: float = 0,
) -> Issued:
    """The forecast, as if it were `temperature_offset` degrees Celsius warmer from the start on."""
    with database.read() as connection:
        origin = zone_data.latest(connection, zone) if start == "latest" else slot_of(start)
        newest = zone_data.newest(connection, zone, origin)
        if origin - newest > LONGEST_SILENCE:
            raise too_old()
        data = zone_data.load_with_past(connection, zone, newest - CONTEXT, origin)
    data, cleaned, newest = usable_past(data, newest, origin)
    stored, model = models.for_start(database, zone, origin)
    if temperature_offset:
        data = replace(data, weather=_warmer(data.weather, origin, temperature_offset))
    week = forecast(model, data, origin, cleaned)
    return Issued(zone, stored.id, stored.report["sound"], clock.now(), origin, newest, week, data)


def _warmer(weather: Weather, start: Instant, degrees: float) -> Weather:
    known = weather.times[~np.isnan(weather.temperature)]
    for name, (since, until) in {
        "the week to be forecast": (start, start + WEEK),
        "the four weeks before the start": (start - CONTEXT, start),
    }.items():
        if not ((since <= known) & (known < until)).any():
            raise NotReady(
                f"The zone has no temperatures for {name}, so `temperature_offset` could change "
                "nothing. Give the zone a latitude and longitude, or POST its weather."
            )
    return replace(weather, temperature=weather.temperature + degrees * (weather.times >= start))


def summed(
    database: Database,
    parts: Sequence[Issued],
    intervals: tuple[np.ndarray, np.ndarray],
    step: Duration,
) -> Estimate:
    """The mean flow of the zones together over intervals of that step. The parts have one start.

    `intervals` holds each one's first slot, and the slot after its last.
    """
    means = [part.forecast.sums.means(*intervals) for part in parts]
    if len(parts) == 1:
        return means[0]
    start, recent = parts[0].start, []
    for part in parts:
        with database.read() as connection:
            data = zone_data.load(connection, part.zone, start - CONTEXT, start)
        recent.append(demand(data, start - CONTEXT, start).used)
    return total(means, np.array(recent), step)


def refuse_shared_meters(zones: Sequence[Zone], start: Instant) -> None:
    """Raise `BadInput` if the zones' total from `start` would count the same water twice.

    A meter may lead out of one zone and into the next, or be split between zones in shares.
    """
    uses: dict[str, dict[str, float]] = defaultdict(dict)
    for zone in zones:
        for meter in zone.meters:
            if meter.period[0] <= start < meter.period[1]:
                uses[meter.name][zone.name] = meter.coefficient
    twice = [
        f"meter {name!r} in zones {' and '.join(map(repr, by_zone))}"
        for name, by_zone in uses.items()
        if abs(sum(by_zone.values())) > WHOLE * max(1, *map(abs, by_zone.values()))
    ]
    if twice:
        raise BadInput(
            f"This total would count the same water twice: {'; '.join(twice)}. "
            "Leave out the zones that repeat or contain another."
        )
