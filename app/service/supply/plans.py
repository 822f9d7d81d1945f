"""A reservoir's plan from a given start: its settings, readings and forecasts meet the maths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from app.core.errors import NotFound, NotReady
from app.core.time import DAY, HOUR, SLOT, Instant, instant_of, last_midnight, local_time, moment_of
from app.core.units import to_m3h
from app.metering.zone_data import MeterSeries
from app.service.catalog import meters, zones
from app.service.catalog.schemas import MeterSettings
from app.service.forecasting import forecasts
from app.service.supply import reservoirs, tariffs
from app.service.supply.demand import outflow_of
from app.service.supply.reservoirs import Site
from app.service.supply.schemas import Hours, Outage
from app.store.engine.database import Database
from app.store.ingestion import readings
from app.supply import plan as planning
from app.supply.config import HORIZON, STEP
from app.supply.flow_range import FlowRange
from app.supply.gauges import FRESH, RESOLUTION, Gauges, fresh_for
from app.supply.pumps import Pumps
from app.supply.reservoir import Outflow, Reservoir
from app.supply.tariff import minutes_of

MOST_READINGS = 100_000  # a day's, a second apart
GAUGE_SLACK = 1.0  # m: a level further over the top or under the floor is the gauge's fault


class GaugeFault(NotReady):
    """The level meter of that reservoir is silent, frozen or out of range."""

    def __init__(self, site: Site, message: str) -> None:
        super().__init__(message)
        self.reservoir = site.name


@dataclass(frozen=True)
class PlanInputs:
    """All that a plan rests on. Its steps are the clock's quarters of an hour."""

    site: Site
    timezone: str
    times: np.ndarray
    gauges: Gauges
    inflow: float | None
    reservoir: Reservoir
    station: planning.Station
    outflow: Outflow
    passed_validation: bool  # every model behind it
    currency: str | None
    prices: np.ndarray | None

    @cached_property
    def plan(self) -> planning.Plan:
        return planning.plan(self.reservoir, self.station, self.outflow, self.inflow, self.prices)

    @cached_property
    def hours_left(self) -> planning.HoursLeft:
        """Counted from the instant that was asked for, which lies within the first step."""
        now, flow = self.gauges.now, self.outflow.flow
        level = self.gauges.level_at(now, self.reservoir.area, flow[0])
        from_now = np.interp(self.times + now % STEP, self.times, flow)
        reservoir = replace(self.reservoir, level=level)
        return planning.hours_left(reservoir, self.station, from_now, self.inflow)


def timezone_of(database: Database, site: Site) -> str:
    return site.settings.timezone or _zone(database, site, site.settings.zones[0]).settings.timezone


def inputs_at(database: Database, site: Site, start: Instant) -> PlanInputs:
    """From the readings up to and including `start`. Raises `NotReady` if any are stale."""
    settings, timezone = site.settings, timezone_of(database, site)
    origin = start - start % STEP
    times = np.arange(origin, origin + HORIZON, STEP)
    gauges = _gauges(database, site, start, timezone)
    issued = [_forecast(database, site, name, start) for name in settings.zones]
    outflow = outflow_of(database, issued, start)
    passed_validation = all(part.passed_validation for part in issued)
    for fed in (inputs_at(database, each, start) for each in site.fed):
        # Its later plans will pass its own errors on.
        outflow += replace(fed.outflow, flow=fed.plan.flow)
        passed_validation &= fed.passed_validation
    area, draw = settings.area, float(outflow.flow[0])
    station = _station(site, times, timezone, gauges)
    _refuse_frozen_level(site, gauges, station, draw)
    level = min(gauges.level_at(origin, area, draw), max(gauges.level.metres, settings.max_level))
    tariff = tariffs.get(database, settings.tariff) if settings.tariff else None
    return PlanInputs(
        site=site,
        timezone=timezone,
        times=times,
        gauges=gauges,
        inflow=gauges.inflow(area, draw),
        reservoir=Reservoir(area, settings.min_level, settings.max_level, level),
        station=station,
        outflow=outflow,
        passed_validation=passed_validation,
        currency=tariff.settings.currency if tariff else None,
        prices=tariffs.prices_at(database, tariff, times) if tariff else None,
    )


def _gauges(database: Database, site: Site, start: Instant, timezone: str) -> Gauges:
    settings = site.settings
    levels, *inflows = (_series(database, site, name, start) for name in settings.meters)
    subject = f"The level of {site.name!r}"
    if not len(levels.times) or start - levels.times[-1] > fresh_for(levels.meter):
        raise GaugeFault(
            site,
            f"{subject} is stale: meter {settings.level_meter!r} has no usable reading in the "
            f"{fresh_for(levels.meter) / HOUR:g} hours up to {_shown(start, timezone)}.",
        )
    gauges = Gauges(levels, inflows[0] if inflows else None, start)
    level, floor = gauges.level.metres, min(settings.min_level, 0)
    if not floor - GAUGE_SLACK <= level <= settings.max_level + GAUGE_SLACK:
        raise GaugeFault(
            site,
            f"{subject} reads {level:g} m, and its top is at {settings.max_level:g} m. "
            f"Check meter {settings.level_meter!r} and its unit.",
        )
    return gauges


def _refuse_frozen_level(
    site: Site, gauges: Gauges, station: planning.Station, draw: float
) -> None:
    """A full reservoir rests at its top, and a range of flows can match any draw."""
    settings, level = site.settings, gauges.level.metres
    possible = station.flows if isinstance(station, Pumps) else np.array([draw])
    if level < settings.max_level - RESOLUTION and gauges.is_frozen(settings.area, draw, possible):
        raise GaugeFault(
            site,
            f"The level of {site.name!r} is stale: meter {settings.level_meter!r} has read "
            f"{level:g} m for {FRESH // HOUR} hours, while inflow and demand differed.",
        )


def _series(database: Database, site: Site, name: str, start: Instant) -> MeterSeries:
    """The meter's usable readings of today, and any earlier one that is still fresh."""
    found = meters.every(database, [name])
    if not found or not found[0].settings:
        raise NotReady(f"Meter {name!r} was deleted. PUT reservoir {site.name!r} again.")
    if fault := reservoirs.wrong_kind(site.settings, found[0]):
        raise NotReady(fault)
    settings = MeterSettings(**found[0].settings)
    meter, ua = settings.meter(name), settings.quality == "ua"
    period = (start - DAY - HOUR - fresh_for(meter), start + 1)
    with database.read() as connection:
        samples = readings.samples(connection, found[0].id, period, MOST_READINGS, ua=ua, last=True)
    return MeterSeries(meter, *samples)


def _forecast(database: Database, site: Site, name: str, start: Instant) -> forecasts.Issued:
    zone = _zone(database, site, name)
    try:
        issued = forecasts.issue(database, zone, start)
    except NotReady as error:
        raise NotReady(f"Zone {name!r} has no forecast. {error}") from error
    if issued.stale:
        newest = _shown(issued.newest_reading, zone.settings.timezone)
        raise NotReady(
            f"The forecast of zone {name!r} is stale: its newest reading is of {newest}."
        )
    return issued


def _zone(database: Database, site: Site, name: str) -> zones.Zone:
    try:
        return zones.get(database, name)
    except NotFound as error:
        raise NotReady(f"Zone {name!r} was deleted. Take it out of {site.name!r}.") from error


def _station(site: Site, times: np.ndarray, timezone: str, gauges: Gauges) -> planning.Station:
    settings, unit = site.settings, to_m3h(site.settings.unit)
    if works := settings.range:
        available = _available(works.unavailable, times, timezone)
        least, most = works.min_flow * unit, works.max_flow * unit
        specific_energy = None if works.power is None else works.power / most
        return FlowRange(available * least, available * most, specific_energy)

    modes = sorted(settings.modes or (), key=lambda mode: mode.flow)
    numbered = [f"pump {number + 1}" for number in range(len(modes))]
    running = (mode.pumps or numbered[:count] for count, mode in enumerate(modes, 1))
    unavailable = ([], *(mode.unavailable for mode in modes))
    days = local_time(times, timezone) // DAY
    today = last_midnight(int(times[0]), timezone)
    return Pumps(
        flows=unit * np.array([0, *(mode.flow for mode in modes)]),
        powers=np.array([0, *(mode.power for mode in modes)]),
        running=(frozenset(), *map(frozenset, running)),
        available=np.column_stack([_available(each, times, timezone) for each in unavailable]),
        new_day=np.diff(days, prepend=days[0]) > 0,
        max_starts=settings.max_starts,
        inflow_today=gauges.metered_inflow(today - 2 * SLOT),
    )


def _available(periods: Sequence[Outage | Hours], times: np.ndarray, timezone: str) -> np.ndarray:
    """Whether each step is wholly outside those periods."""
    minutes = minutes_of(times)
    local, out = local_time(minutes, timezone), np.zeros(minutes.shape, bool)
    for period in periods:
        if isinstance(period, Hours):
            out |= period.weekly().covers(local)
        else:
            ends, clock = (period.start, period.end), ZoneInfo(timezone)
            start, end = (instant_of(one.replace(tzinfo=one.tzinfo or clock)) for one in ends)
            out |= (minutes >= start) & (minutes < end)
    return out.sum(axis=1) == 0


def _shown(instant: Instant, timezone: str) -> str:
    return f"{moment_of(instant, timezone):%Y-%m-%d %H:%M}"
