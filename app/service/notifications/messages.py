"""An alert as users see it: in a reply, in a webhook's body, and in words."""

from typing import Any, Literal

import orjson
from pydantic import AwareDatetime, BaseModel, Field

from app.core.time import moment_of
from app.core.units import to_m3h
from app.detection.alert import Alert as DetectedAlert
from app.detection.alert import Kind
from app.detection.config import DetectionConfig
from app.service.catalog.schemas import ZoneSettings
from app.service.catalog.zones import Zone
from app.store.alerting.alerts import StoredAlert

ReservoirKind = Literal["reservoir_short", "reservoir_low", "reservoir_gauge"]
AlertKind = Literal[Kind, ReservoirKind]

TITLES = {
    "high_flow": "High flow",
    "low_flow": "Low flow",
    "level_shift": "Lasting shift in flow",
    "night_flow": "Rising night flow",
    "meter_silent": "Silent meter",
    "meter_stuck": "Stuck meter",
    "reservoir_short": "Supply shortfall",
    "reservoir_low": "Falling level",
    "reservoir_gauge": "Faulty level gauge",
}
TITLE_ENDS = {
    "growth": "has grown",
    "over": "has ended",
    "accepted": "was accepted as normal",
    "withdrawn": "is withdrawn",
}
DOUBTS = {
    "daytime_use": "Daytime use has changed too, so this may be the season.",
    "uneven_nights": "The nights are uneven, as when gardens are watered.",
    "neighbours": "The zone's neighbours have risen too, so this may be the season.",
    "last_year": "The nights rose at this time last year too, and fell again.",
    "first_year": "Nothing points to the season, but there is no last year to rule it out.",
}
TEST = {"event": "test", "title": "A test from Diurnal", "text": "Alerts will arrive like this."}


class Note(BaseModel):
    time: AwareDatetime
    key: str | None = Field(description="The name of the key that wrote it, if that is known.")
    text: str


class Alert(BaseModel):
    id: int | None = Field(description="Null in a replay.")
    kind: AlertKind
    meter: str | None
    reservoir: str | None = None
    due: AwareDatetime | None = Field(description="When that falls under its minimum level.")
    began: AwareDatetime
    raised: AwareDatetime = Field(description="The time of the reading that decided it.")
    shifted: AwareDatetime | None = Field(description="When it became a level_shift.")
    ended: AwareDatetime | None = Field(description="Null while it stands.")
    accepted: bool = Field(description="An operator ended it: the level is the new normal.")
    withdrawn: bool = Field(description="It was raised by wrong readings, and has no volume.")
    size: float | None = Field(description="The mean excess flow. A shortfall is negative.")
    present_size: float | None = Field(description="The latest excess flow, while it stands.")
    grown_from: float | None = Field(description="Its first size, if it has grown markedly since.")
    volume: float | None = Field(description="The whole excess so far, in m3.")
    doubt: str | None = Field(description="Why a night_flow may be no leak, in words.")
    acknowledged: AwareDatetime | None
    note: str | None = Field(description="The text of the last note.")
    notes: list[Note] = Field(description="Oldest first.")
    burst: bool = Field(description="An operator has left it out of learning.")


def shown(
    settings: ZoneSettings, alert: StoredAlert | DetectedAlert, unit: str | None = None
) -> Alert:
    """On the zone's clock, and by default in its unit. A replay's alert was never handled."""
    facts = alert._asdict() if isinstance(alert, StoredAlert) else {"note": None, **vars(alert)}
    timezone, m3h = settings.timezone, to_m3h(unit or settings.unit)
    for name in ("began", "raised", "shifted", "ended", "acknowledged", "due"):
        facts[name] = moment_of(time, timezone) if (time := facts.get(name)) else None
    sizes = {"size": alert.size, "present_size": None if alert.ended else alert.present_size}
    grown = abs(alert.raised_size or 0) > DetectionConfig.growth_factor * abs(alert.first_size or 0)
    sizes["grown_from"] = alert.first_size if grown else None
    facts |= {name: size and float(f"{size / m3h:.4g}") for name, size in sizes.items()}
    facts["volume"] = alert.volume and round(alert.volume, 2)
    facts["doubt"] = alert.doubt and DOUBTS[alert.doubt]
    notes = alert.notes if isinstance(alert, StoredAlert) else []
    facts["notes"] = [note | {"time": moment_of(note["time"], timezone)} for note in notes]
    return Alert(**facts, burst=bool(facts.get("exclusion_id")))


def about(zone: Zone, stored: StoredAlert, event: str) -> dict[str, Any]:
    """The message that an alert was "raised", at first or again, or has "ended"."""
    alert, unit = shown(zone.settings, stored), zone.settings.unit
    if event == "ended":
        reason = "withdrawn" if alert.withdrawn else "accepted" if alert.accepted else "over"
    else:
        reason = stored.news if stored.announced and stored.news else "new"
    title = f"{TITLES[alert.kind]} in {alert.reservoir or zone.name} {TITLE_ENDS.get(reason, '')}"
    lines = [f"Meter: {alert.meter}"] if alert.meter else []
    if alert.due and not alert.ended:
        cause = "even with the best schedule" if alert.volume else "at the present inflow"
        lines.append(f"Under the minimum level from {alert.due:%Y-%m-%d %H:%M %Z}, {cause}")
        lines += [f"Missing at the worst: {-alert.volume:.10g} m3"] if alert.volume else []
    if alert.present_size is not None:
        lines.append(f"Now: {alert.present_size:+g} {unit}")
    if alert.withdrawn:
        lines.append("The readings that raised it were wrong, incomplete or from a stuck meter.")
    elif alert.size is not None:
        span = "in all" if alert.ended else "so far"
        lines.append(f"Size: {alert.size:+g} {unit}, {alert.volume:+.10g} m3 {span}")
    lines += [alert.doubt] if alert.doubt and not alert.ended else []
    times = {"Began": alert.began, "Raised": alert.raised, "Ended": alert.ended}
    lines += [f"{name}: {time:%Y-%m-%d %H:%M %Z}" for name, time in times.items() if time]
    return {
        "event": event,
        "reason": reason,
        "zone": zone.name,
        "unit": unit,
        "alert": orjson.loads(orjson.dumps(alert.model_dump())),  # as plain JSON values
        "title": " ".join(title.split()),  # a subject is one line, whatever the zone's name
        "text": "\n".join(lines),
    }
