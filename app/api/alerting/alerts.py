"""A zone's alerts, and what operators do about them."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.periods import When, instant, period, recent
from app.api.common.replies import Time
from app.core.time import ALWAYS, DAY
from app.service.alerting import alerts, replays
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Note, Schema
from app.service.ingestion import demand
from app.service.notifications.messages import Alert, shown
from app.service.runtime.workers import awaited

router = APIRouter(prefix="/v1/zones/{zone}", tags=["alerts"])

AlertId = Annotated[int, Path(ge=1, lt=2**31)]


class AlertList(BaseModel):
    unit: str
    alerts: list[Alert]


class ReplayedAlerts(AlertList):
    checked_days: float = Field(description="Those with a flow, and a forecast to check it by.")


class Acknowledgement(Schema):
    note: Note | None = None
    burst: bool | None = Field(None, description="Leave the event out of learning, or undo that.")


class Acknowledged(BaseModel):
    count: int


class Mute(Schema):
    until: str = Field(max_length=64, examples=["2026-03-02T16:00:00+01:00"])


class Muted(BaseModel):
    until: Time


@router.get("/alerts")
def list_alerts(
    service: Service,
    key: Annotated[Key, READ],
    zone: TheZone,
    start: When = None,
    end: When = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> AlertList:
    """Those that overlap the period, newest first."""
    during = period(start, end, zone.settings.timezone, ALWAYS)
    found = alerts.listed(service.database, key, [zone.id], during, limit)
    return AlertList(
        unit=zone.settings.unit, alerts=[shown(zone.settings, alert) for alert in found]
    )


@router.get("/alerts/replay", dependencies=[READ])
async def replay_alerts(
    service: Service,
    zone: TheZone,
    start: When = None,
    end: When = None,
    sensitivity: Annotated[float | None, Query(ge=0.25, le=4)] = None,
) -> ReplayedAlerts:
    """As they would have been raised live, by default in the zone's last 30 days.

    Nothing is stored or sent. `sensitivity` stands in for the zone's own.
    """
    latest = await run_in_threadpool(demand.latest_or_now, service.database, zone)
    first, last = recent(start, end, zone.settings.timezone, (latest - 30 * DAY, latest))
    future = await run_in_threadpool(replays.start, service, zone, first, last, sensitivity)
    found, checked = await awaited(future)
    newest_first = [shown(zone.settings, alert) for alert in reversed(found)]
    return ReplayedAlerts(
        unit=zone.settings.unit, alerts=newest_first, checked_days=round(checked / DAY, 2)
    )


@router.post("/alerts/{alert}/acknowledge")
def acknowledge_alert(
    service: Service,
    key: Annotated[Key, OPERATE],
    zone: TheZone,
    alert: AlertId,
    body: Acknowledgement | None = None,
) -> Alert:
    """A note is added to the alert's others, with the time and the key's name."""
    body = body or Acknowledgement()
    stored = alerts.acknowledge(service.database, key, zone, alert, body.note, body.burst)
    return shown(zone.settings, stored)


@router.post("/alerts/acknowledge")
def acknowledge_ended_alerts(
    service: Service, key: Annotated[Key, OPERATE], zone: TheZone
) -> Acknowledged:
    """All that have ended unseen. Those that stand are left as they are."""
    return Acknowledged(count=alerts.acknowledge_unseen(service.database, key, zone))


@router.post("/alerts/{alert}/accept")
def accept_alert(
    service: Service, key: Annotated[Key, OPERATE], zone: TheZone, alert: AlertId
) -> Alert:
    """End a `level_shift` or a `night_flow`: the new level is the normal one."""
    return shown(zone.settings, alerts.accept(service.database, key, zone, alert))


@router.put("/mute", dependencies=[OPERATE])
def mute_zone(service: Service, zone: TheZone, mute: Mute) -> Muted:
    """For planned work. Alerts are still raised, and sent only if they outlast the mute."""
    until = instant(mute.until, zone.settings.timezone)
    alerts.mute(service.database, zone, until)
    return Muted.model_validate({"until": until})


@router.delete("/mute", status_code=204, dependencies=[OPERATE])
def unmute_zone(service: Service, zone: TheZone) -> None:
    alerts.mute(service.database, zone, None)
