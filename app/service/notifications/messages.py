"""An alert as users see it: in a reply, in a webhook's body, and in words."""

from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field

from app.core.time import moment_of
from app.core.units import to_m3h
from app.detection.alert import Alert as DetectedAlert
from app.detection.alert import Kind
from app.service.catalog.zones import Zone
from app.store.alerts import StoredAlert

TITLES = {
    "high_flow": "High flow",
    "low_flow": "Low flow",
    "level_shift": "Lasting shift in flow",
    "night_flow": "Rising night flow",
    "meter_silent": "Silent meter",
    "meter_stuck": "Stuck meter",
}
TEST = {"event": "test", "title": "A test from Diurnal", "text": "Alerts will arrive like this."}


class Alert(BaseModel):
    id: int | None = Field(description="Null in a replay.")
    kind: Kind
    meter: str | None
    began: AwareDatetime
    raised: AwareDatetime = Field(description="The time of the reading that decided it.")
    ended: AwareDatetime | None = Field(description="Null while it stands.")
    size: float | None = Field(description="The mean excess flow. A shortfall is negative.")
    volume: float | None = Field(description="The excess so far in m3; a level_shift's first day.")
    acknowledged: AwareDatetime | None
    note: str | None
    burst: bool = Field(description="An operator has left it out of learning.")


def shown(zone: Zone, alert: StoredAlert | DetectedAlert) -> Alert:
    """On the zone's clock and in its unit. A replay's alert is not stored, so was never handled."""
    facts = alert._asdict() if isinstance(alert, StoredAlert) else {"note": None, **vars(alert)}
    for name in ("began", "raised", "ended", "acknowledged"):
        facts[name] = moment_of(time, zone.settings.timezone) if (time := facts.get(name)) else None
    facts["size"] = alert.size and float(f"{alert.size / to_m3h(zone.settings.unit):.4g}")
    facts["volume"] = alert.volume and round(alert.volume, 2)
    return Alert(**facts, burst=bool(facts.get("exclusion_id")))


def about(zone: Zone, stored: StoredAlert, event: str) -> dict[str, Any]:
    """The message that an alert was "raised" or has "ended"."""
    alert, unit = shown(zone, stored), zone.settings.unit
    title = f"{TITLES[alert.kind]} in {zone.name}{' has ended' if event == 'ended' else ''}"
    lines = [f"Meter: {alert.meter}"] if alert.meter else []
    if alert.size is not None:
        span = "a day" if alert.kind == "level_shift" else "so far"
        lines.append(f"Size: {alert.size:+g} {unit}, {alert.volume:+g} m3 {span}")
    times = {"Began": alert.began, "Raised": alert.raised, "Ended": alert.ended}
    lines += [f"{name}: {time:%Y-%m-%d %H:%M %Z}" for name, time in times.items() if time]
    return {
        "event": event,
        "zone": zone.name,
        "unit": unit,
        "alert": {name: v.isoformat() if isinstance(v, datetime) else v for name, v in alert},
        "title": " ".join(title.split()),  # a subject is one line, whatever the zone's name
        "text": "\n".join(lines),
    }
