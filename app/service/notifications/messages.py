"""An alert as users see it: in a reply, in a webhook's body, and in words."""

from collections.abc import Mapping
from typing import Any

from app.core.time import moment_of
from app.core.units import to_m3h
from app.service.catalog.zones import Zone

TITLES = {
    "high_flow": "High flow",
    "low_flow": "Low flow",
    "level_shift": "Lasting shift in flow",
    "night_flow": "Rising night flow",
    "meter_silent": "Silent meter",
    "meter_stuck": "Stuck meter",
}
TEST = {"event": "test", "title": "A test from Diurnal", "text": "Alerts will arrive like this."}


def shown(zone: Zone, alert: Mapping[str, Any]) -> dict[str, Any]:
    """On the zone's clock and in its unit."""
    timezone, size, volume = zone.settings.timezone, alert["size"], alert["volume"]
    times = {name: alert.get(name) for name in ("began", "raised", "ended", "acknowledged")}
    return {
        **{name: alert.get(name) for name in ("id", "kind", "meter", "note")},
        **{name: time and moment_of(time, timezone).isoformat() for name, time in times.items()},
        "size": size and float(f"{size / to_m3h(zone.settings.unit):.4g}"),
        "volume": volume and round(volume, 2),
        "burst": bool(alert.get("exclusion_id")),
    }


def about(zone: Zone, alert: Mapping[str, Any], event: str) -> dict[str, Any]:
    """The message that an alert was "raised" or has "ended"."""
    facts, settings = shown(zone, alert), zone.settings
    title = f"{TITLES[alert['kind']]} in {zone.name}{' has ended' if event == 'ended' else ''}"
    lines = [f"Meter: {alert['meter']}"] if alert["meter"] else []
    if alert["size"] is not None:
        span = "a day" if alert["kind"] == "level_shift" else "so far"
        lines.append(f"Size: {facts['size']:+g} {settings.unit}, {facts['volume']:+g} m3 {span}")
    lines += [
        f"{name.title()}: {moment_of(alert[name], settings.timezone):%Y-%m-%d %H:%M %Z}"
        for name in ("began", "raised", "ended")
        if alert[name]
    ]
    return {
        "event": event,
        "zone": zone.name,
        "unit": settings.unit,
        "alert": facts,
        "title": " ".join(title.split()),  # a subject is one line, whatever the zone's name
        "text": "\n".join(lines),
    }
