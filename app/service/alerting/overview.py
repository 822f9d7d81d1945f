"""All zones at a glance, from what the live round last noted."""

from collections import defaultdict
from typing import Any

from app import clock
from app.core.time import Instant
from app.core.units import to_m3h
from app.store import alerts, models
from app.store import zones as stored_zones
from app.store.engine.database import Database, Row


def overview(database: Database) -> list[dict[str, Any]]:
    standing = defaultdict(list)
    with database.read() as connection:
        for alert in alerts.standing(connection):
            standing[alert.zone_id].append(alert._asdict())
        return [_summary(row, standing[row.id]) for row in stored_zones.every(connection)]


def _summary(zone: Row, standing: list[dict[str, Any]]) -> dict[str, Any]:
    status, unit = zone.status or {}, zone.settings["unit"]
    flows = {name: status.get(name) for name in ("flow", "expected")}
    return {
        "id": zone.name,
        "unit": unit,
        "timezone": zone.settings["timezone"],
        **{name: flow and flow / to_m3h(unit) for name, flow in flows.items()},
        **{name: status.get(name) for name in ("today", "tomorrow", "error", "newest_reading")},
        "problem": status.get("problem") or zone.training_problem,
        "alerts": standing,
        "muted_until": zone.muted_until if zone.muted_until > clock.now() else None,
    }


def newest_times(database: Database) -> dict[str, dict[str, Instant]]:
    """When each zone's newest reading was taken, and its newest model made."""
    with database.read() as connection:
        rows, trained = stored_zones.every(connection), models.newest_times(connection)
    return {
        "reading": {row.name: row.watermark for row in rows if row.watermark},
        "model": {row.name: trained[row.id] for row in rows if row.id in trained},
    }
