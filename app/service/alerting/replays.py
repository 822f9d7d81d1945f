"""A look back at a zone: the alerts that it would have had."""

from concurrent.futures import Future

from app import clock
from app.core.errors import BadInput
from app.core.time import DAY, Instant
from app.detection.config import DetectionConfig
from app.detection.replay import NEIGHBOURS_LEAD, Replay, replay
from app.forecasting.training import TRAINING_SPAN
from app.service.alerting import neighbours
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import zone_data
from app.service.leakage import nights
from app.service.runtime.resources import Runtime
from app.store.engine.database import Database

LONGEST_REPLAY = 400 * DAY
MOST_AT_ONCE = 8


def start(
    runtime: Runtime, zone: Zone, first: Instant, last: Instant, sensitivity: float | None
) -> Future[Replay]:
    if last - first > LONGEST_REPLAY:
        raise BadInput(f"Replay at most {LONGEST_REPLAY // DAY} days at a time.")
    task = (_replay_zone, runtime.database, zone.name, first, last, sensitivity)
    return runtime.trainers.submit_within(MOST_AT_ONCE, "replays", *task)


def _replay_zone(
    database: Database, name: str, start: Instant, end: Instant, sensitivity: float | None
) -> Replay:
    """It runs in a worker."""
    with database.read() as connection:
        zone = zones.find(connection, name)
        # Where an export ends, no meter fell silent.
        end = min(end, zone_data.latest(connection, zone), clock.now())
        data = zone_data.load(connection, zone, start - TRAINING_SPAN, end)
        names = neighbours.names_for(connection, zone)
    beside = neighbours.Flows(database).of(names, start - NEIGHBOURS_LEAD, max(start, end))
    config = DetectionConfig(sensitivity=sensitivity or zone.settings.sensitivity)
    their_nights = nights.loader(database, zone, names, start, end).neighbours
    return replay(data, start, end, config, zone.settings.method, beside, their_nights)
