"""The round that raises and ends reservoirs' alerts. They belong to a reservoir's first zone."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, get_args

from app import clock
from app.core.errors import NotReady
from app.core.time import HOUR, WEEK, Instant, slot_of
from app.service.alerting.alerts import announce_change
from app.service.catalog import meters, zones
from app.service.notifications.messages import ReservoirKind
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.runtime.workers import attempt_each, outcome
from app.service.supply import plans, reservoirs
from app.service.supply.plans import GaugeFault, PlanInputs
from app.service.supply.reservoirs import Site
from app.store import supply
from app.store.alerting import alerts
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database
from app.supply.config import STEP

BATCH = 10  # reservoirs for one call of the worker, which the zones' live round shares
# An alert ends only once the minimum would hold if it were higher by this share of the depth.
HYSTERESIS = 0.05
LAGGING = 0.9  # of the planned inflow


class Threat(NamedTuple):
    due: Instant  # when the level falls under the minimum
    volume: float | None  # m3, negative: what is missing at the worst


def check_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Each reservoir is checked once a slot, and again when its level for that slot has come."""
    database, slot = runtime.database, slot_of(clock.now())
    sites = reservoirs.every(database)
    gauges = meters.every(database, [site.settings.level_meter for site in sites])
    arrived = {meter.name for meter in gauges if meter.watermark >= slot}
    with database.read() as connection:
        checked = supply.checked_versions(connection)
    versions = {site.name: f"{slot}.{site.settings.level_meter in arrived}" for site in sites}
    due = [(name, version) for name, version in versions.items() if checked.get(name) != version]
    for first in range(0, len(due), BATCH):
        if leading():
            batch = dict(due[first : first + BATCH])
            work = runtime.detectors.submit(_check_each, database, batch, clock.now())
            metrics.JOB_FAILURES.labels("reservoirs").inc(outcome(work))
    end_orphans(database)


def check(database: Database, site: Site, now: Instant) -> None:
    """Without a fresh level and forecast nothing is known, so what stands is left standing."""
    if not site.served_zones:
        return
    try:
        inputs = plans.inputs_at(database, site, now)
    except GaugeFault as fault:
        # A gauge that has yet to go live, as while history is loaded, has not failed.
        gauge = meters.get(database, site.settings.level_meter)
        if fault.reservoir == site.name and gauge.watermark > now - WEEK:
            _record(database, site, {"reservoir_gauge": {"meter": gauge.name}}, (), now)
        return
    threats = {
        "reservoir_short": _shortfall(inputs),
        "reservoir_low": _running_low(database, inputs),
    }
    found = {kind: threat._asdict() for kind, threat in threats.items() if threat}
    over = [kind for kind in threats if _is_over(kind, inputs)]
    _record(database, site, found, [*over, "reservoir_gauge"], now)


def _record(
    database: Database,
    site: Site,
    found: dict[str, dict[str, Any]],
    over: Collection[str],
    now: Instant,
) -> None:
    """Raise or amend an alert of each kind that was `found`, and end those that are `over`."""
    zone = zones.get(database, site.served_zones[0])
    with database.write() as connection:
        if not (locked := stored_zones.lock(connection, zone.id)):
            return
        ours = (one for one in _standing(connection) if one.reservoir == site.name)
        standing = {alert.kind: alert for alert in ours if alert.zone_id == zone.id}
        for kind in get_args(ReservoirKind):
            alert = before = standing.get(kind)
            if kind in found and before:
                alert = alerts.update(connection, before.id, **found[kind])
            elif kind in found:
                facts = {"kind": kind, "reservoir": site.name, "began": now, "raised": now}
                alert = alerts.add(connection, zone.id, **facts, **found[kind])
            elif before and kind in over:
                alert = alerts.update(connection, before.id, ended=max(now, before.raised))
            if alert:
                muted_until, served = locked.muted_until, site.served_zones
                announce_change(connection, zone, before, alert, now, muted_until, served)


def end_orphans(database: Database) -> None:
    """End the alerts of a reservoir that was deleted, or whose first zone is now another."""
    with database.read() as connection:
        if not (standing := _standing(connection)):
            return
        sites = reservoirs.by_name(connection)
        names = stored_zones.names_of(connection, {alert.zone_id for alert in standing})
    for alert in standing:
        site, name = sites.get(alert.reservoir or ""), names.get(alert.zone_id)
        if name and not (site and site.served_zones[:1] == [name]):
            _end(database, name, alert, site.served_zones if site else [])


def _end(database: Database, zone_name: str, alert: alerts.StoredAlert, served: list[str]) -> None:
    """Unless the zone has just been deleted, or another leader has just ended the alert."""
    with database.write() as connection:
        locked = stored_zones.lock(connection, alert.zone_id)
        before = alerts.get(connection, alert.zone_id, alert.id)
        if locked and before and not before.ended:
            zone, now = zones.find(connection, zone_name), max(clock.now(), alert.raised)
            ended = alerts.update(connection, alert.id, ended=now)
            announce_change(connection, zone, before, ended, now, locked.muted_until, served)


def _check_each(database: Database, versions: dict[str, str], now: Instant) -> int:
    """It runs in the worker, and counts the failures."""

    def check_named(name: str) -> None:
        with suppress(NotReady):
            check(database, reservoirs.get(database, name), now)

    failed = attempt_each(check_named, versions, "checking a reservoir failed", "reservoir")
    with database.write() as connection:
        for name, version in versions.items():
            supply.note_checked(connection, name, version)
    return len(failed)


def _standing(connection: Connection) -> list[alerts.StoredAlert]:
    return [one for one in alerts.standing(connection) if one.kind in get_args(ReservoirKind)]


def _shortfall(inputs: PlanInputs) -> Threat | None:
    short = inputs.plan.shortfall
    return short and Threat(int(inputs.times[0] + short.hours * HOUR), -short.volume)


def _running_low(database: Database, inputs: PlanInputs) -> Threat | None:
    settings, hours = inputs.site.settings, inputs.hours_left.present
    if hours is None or hours >= settings.warning_hours:
        return None
    if settings.follows_plan and hours and not _lags_plan(database, inputs):
        return None
    return Threat(inputs.gauges.now + int(hours * HOUR), None)


def _lags_plan(database: Database, inputs: PlanInputs) -> bool:
    """Whether the inflow is less than both this plan and that of a step ago have called for."""
    wanted = inputs.plan.flow[0]
    with suppress(NotReady):
        earlier = plans.inputs_at(database, inputs.site, inputs.gauges.now - STEP)
        wanted = min(wanted, earlier.plan.flow[0])
    return bool((inputs.inflow or 0) < LAGGING * wanted)


def _is_over(kind: str, inputs: PlanInputs) -> bool:
    reservoir = inputs.reservoir
    margin = HYSTERESIS * (reservoir.max_level - reservoir.min_level)
    stricter = replace(reservoir, min_level=reservoir.min_level + margin)
    left = replace(inputs, reservoir=stricter).hours_left
    if kind == "reservoir_short":
        return left.full is None
    lasts = left.present is None or left.present >= inputs.site.settings.warning_hours
    return lasts and inputs.inflow is not None
