"""All zones at once: their state, and their alerts."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import READ, ChosenZones, Service
from app.api.common.downloads import FILES, Format, Unit, table_download
from app.api.common.periods import When, period
from app.api.common.replies import Time
from app.core.time import ALWAYS
from app.core.units import canonical, to_m3h
from app.service.alerting import alerts
from app.service.alerting.overview import UNCHECKED, status_of, why_unchecked, zones_with_alerts
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import ZoneSettings
from app.service.notifications.messages import Alert, AlertKind, shown

router = APIRouter()


class Standing(BaseModel, from_attributes=True):
    id: int
    kind: AlertKind
    reservoir: str | None
    raised: Time
    acknowledged: Time | None


class Unseen(Standing):
    ended: Time


class Unchecked(BaseModel):
    reason: str = Field(examples=list(UNCHECKED))
    detail: str


class Summary(BaseModel):
    id: str
    unit: str
    timezone: str
    flow: float | None = Field(description="As last measured.")
    expected: float | None = Field(description="What had been forecast for then.")
    today: float | None = Field(description="Forecast volume in m3.")
    tomorrow: float | None
    error: float | None = Field(description="Of the last week's forecasts, in per cent.")
    newest_reading: Time | None
    problem: str | None
    alerts: list[Standing] = Field(description="Those that stand, newest first.")
    unseen: list[Unseen] = Field(description="The newest that have ended unacknowledged.")
    unchecked: Unchecked | None = Field(description="Why a burst would not be found now.")
    muted_until: Time | None


class Overview(BaseModel):
    zones: list[Summary]


class ZoneAlert(Alert):
    zone: str
    unit: str


class ZoneAlertList(BaseModel):
    alerts: list[ZoneAlert]


@router.get("/v1/overview", tags=["zones"])
def read_overview(service: Service, key: Annotated[Key, READ]) -> Overview:
    """Every zone as the scheduler last saw it."""
    summaries, now = [], clock.now()
    for zone, its_alerts in zones_with_alerts(service.database, key):
        status, unit = status_of(zone), zone.settings["unit"]
        reason = why_unchecked(zone, now)
        summary = status._asdict() | {
            "id": zone.name,
            "unit": unit,
            "timezone": zone.settings["timezone"],
            "flow": status.flow and status.flow / to_m3h(unit),
            "expected": status.expected and status.expected / to_m3h(unit),
            "problem": status.problem or zone.training_problem,
            "alerts": [alert for alert in its_alerts if not alert.ended],
            "unseen": [alert for alert in its_alerts if alert.ended],
            "unchecked": reason and Unchecked(reason=reason, detail=UNCHECKED[reason]),
            "muted_until": zone.muted_until if zone.muted_until > now else None,
        }
        summaries.append(Summary(**summary))
    return Overview(zones=summaries)


@router.get("/v1/alerts", response_model=ZoneAlertList, responses=FILES, tags=["alerts"])
def list_all_alerts(
    service: Service,
    key: Annotated[Key, READ],
    chosen: ChosenZones,
    start: When = None,
    end: When = None,
    kind: Annotated[list[AlertKind] | None, Query(description="It can be repeated.")] = None,
    format: Format = "json",
    unit: Unit = None,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 10_000,
) -> ZoneAlertList | Response:
    """Those that overlap the period, newest first, by default of every zone that the key sees.

    A `start` or `end` without an offset is on the first zone's clock.
    """
    if chosen:
        states = [zones.get(service.database, name).state for name in chosen]
    else:
        states = [zone for zone in zones.every(service.database) if key.sees(zone.name)]
    by_id = {zone.id: (zone.name, ZoneSettings.stored(zone.settings)) for zone in states}
    during = period(start, end, states[0].settings["timezone"] if states else "UTC", ALWAYS)
    unit, rows = unit and canonical(unit), []
    for stored in alerts.listed(service.database, key, list(by_id), during, limit, kind):
        name, settings = by_id[stored.zone_id]
        alert = shown(settings, stored, unit)
        rows.append(ZoneAlert(**dict(alert), zone=name, unit=unit or settings.unit))
    if format == "json":
        return ZoneAlertList(alerts=rows)
    flat = [row.model_dump() | {"notes": _as_text(row)} for row in rows]
    table = pd.DataFrame(flat, columns=["zone", *Alert.model_fields, "unit"], dtype=object)
    return table_download("alerts", table, format, "alerts")


def _as_text(alert: Alert) -> str:
    return "\n".join(f"{n.time:%Y-%m-%d %H:%M} {n.key or '?'}: {n.text}" for n in alert.notes)
