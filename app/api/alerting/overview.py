"""All zones at once: their state, and their alerts."""

from functools import cache
from typing import Annotated, Literal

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
from app.service.alerting import alerts, zone_list
from app.service.alerting.overview import UNCHECKED, status_of, why_unchecked
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import ZoneSettings
from app.service.notifications.messages import Alert, AlertKind, shown
from app.store.alerting.overview import Selection, State

router = APIRouter()

MOST_ZONES = 1_000_000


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
    state: State
    unit: str
    timezone: str
    flow: float | None = Field(description="As last measured.")
    expected: float | None = Field(description="What had been forecast for then.")
    today: float | None = Field(description="In m3: measured so far plus the forecast.")
    tomorrow: float | None
    forecast_start: Time | None = Field(description="Of the forecast that those two are from.")
    error: float | None = Field(description="Of the last week's forecasts, in per cent.")
    newest_reading: Time | None
    problem: str | None
    alerts: list[Standing] = Field(description="Those that stand, newest first.")
    unseen: list[Unseen] = Field(description="The newest that have ended unacknowledged.")
    unchecked: Unchecked | None = Field(description="Why a burst would not be found now.")
    muted_until: Time | None


class Overview(BaseModel):
    zones: list[Summary]
    total: int = Field(description="How many zones match, on all pages.")


class Counts(BaseModel, from_attributes=True):
    zones: int
    states: dict[State, int] = Field(description="Each zone is in one. The worst comes first.")
    groups: dict[str, int]
    muted: int
    unchecked: int
    no_scheduler: int = Field(description="Those that are unchecked for that reason.")
    unseen: int = Field(description="With an alert that ended unseen, other than a meter's.")
    new_alerts: int = Field(description="Unacknowledged alerts in zones that are not muted.")


class ZoneAlert(Alert):
    zone: str
    unit: str


class ZoneAlertList(BaseModel):
    alerts: list[ZoneAlert]


@router.get("/v1/overview", tags=["zones"])
def read_overview(
    service: Service,
    key: Annotated[Key, READ],
    chosen: ChosenZones,
    state: Annotated[list[State] | None, Query(description="It can be repeated.")] = None,
    unseen: Annotated[bool, Query(description="Only those that `counts` calls so.")] = False,
    muted: Annotated[bool, Query(description="Only those that are muted.")] = False,
    search: Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")] = "",
    order: Literal["name", "worst"] = "name",
    offset: Annotated[int, Query(ge=0, le=MOST_ZONES)] = 0,
    limit: Annotated[int | None, Query(ge=1, le=MOST_ZONES)] = None,
) -> Overview:
    """Zones as the scheduler last saw them: by default all. `search` is a part of the name."""
    summaries, now = [], clock.now()
    selection = Selection(state or (), unseen, search, order, offset, limit, muted)
    page = zone_list.page(service.database, key, chosen, selection, now)
    for zone, its_alerts in page.zones:
        status, unit = status_of(zone), zone.settings["unit"]
        reason = why_unchecked(zone, page.checked_since)
        summary = status._asdict() | {
            "id": zone.name,
            "state": zone.state,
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
    return Overview(zones=summaries, total=page.total)


@router.get("/v1/overview/counts", tags=["zones"])
def count_zones(service: Service, key: Annotated[Key, READ], chosen: ChosenZones) -> Counts:
    """How many zones are in each state and each group."""
    return Counts.model_validate(zone_list.counts(service.database, key, chosen, clock.now()))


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
    by_id = {zone.id: zone for zone in states}
    settings_of = cache(lambda zone_id: ZoneSettings.stored(by_id[zone_id].settings))
    during = period(start, end, states[0].settings["timezone"] if states else "UTC", ALWAYS)
    unit, rows = unit and canonical(unit), []
    for stored in alerts.listed(service.database, key, list(by_id), during, limit, kind):
        name, settings = by_id[stored.zone_id].name, settings_of(stored.zone_id)
        alert = shown(settings, stored, unit)
        rows.append(ZoneAlert(**dict(alert), zone=name, unit=unit or settings.unit))
    if format == "json":
        return ZoneAlertList(alerts=rows)
    flat = [row.model_dump() | {"notes": _as_text(row)} for row in rows]
    table = pd.DataFrame(flat, columns=["zone", *Alert.model_fields, "unit"], dtype=object)
    return table_download("alerts", table, format, "alerts")


def _as_text(alert: Alert) -> str:
    return "\n".join(f"{n.time:%Y-%m-%d %H:%M} {n.key or '?'}: {n.text}" for n in alert.notes)
