"""A zone's trained models: listing, pinning and choosing one."""

from collections.abc import Sequence

from app import clock
from app.core.errors import NotFound, NotReady
from app.core.time import SLOT, Instant, slot_of
from app.forecasting.model import Model
from app.forecasting.training import TRAINING_SPAN, train
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import zone_data
from app.store import models
from app.store.engine.database import Connection, Database, Row


def listed(database: Database, zone: Zone) -> tuple[Sequence[Row], int | None]:
    """The models, newest first, and the id of the one that forecasts now."""
    with database.read() as connection:
        used = models.in_use(connection, zone.id, clock.now() + 1, zone.state.pinned_model)
        return models.listed(connection, zone.id), used.id if used else None


def pin(database: Database, zone: Zone, model_id: int | None) -> None:
    with database.write() as connection:
        zones.revise(connection, zone, pinned_model=model_id)
        if model_id and all(row.id != model_id for row in models.listed(connection, zone.id)):
            raise NotFound(f"Zone {zone.name!r} has no model {model_id}. GET its models to choose.")


def for_start(database: Database, zone: Zone, start: Instant) -> tuple[int, Model]:
    """The model for a forecast from `start`, and its id."""
    with database.read() as connection:
        row = models.in_use(connection, zone.id, start, zone.state.pinned_model)
        if not row:
            raise NotReady(_why_none(connection, zone))
    return row.id, Model.from_json(row.parameters) or _refit(database, zone, row)


def _why_none(connection: Connection, zone: Zone) -> str:
    if models.listed(connection, zone.id):
        return (
            "Every model of this zone was trained on readings from after that start. "
            f"To see how it would have done, POST /v1/zones/{zone.name}/backtest."
        )
    return (
        f"Zone {zone.name!r} has no model yet. It needs two days of readings; the scheduler then "
        f"trains one within a minute, or POST /v1/zones/{zone.name}/train?wait=true. "
        + (zone.state.training_problem or "")
    ).strip()


def _refit(database: Database, zone: Zone, row: Row) -> Model:
    """Fit again, on the same days, a model that a release with other inputs stored."""
    end = row.newest_reading + 1
    with database.read() as connection:
        data = zone_data.load(connection, zone, end - TRAINING_SPAN, end)
    model = train(data, slot_of(row.newest_reading) + SLOT, method=row.report["method"]).model
    with database.write() as connection:
        models.rewrite(connection, row.id, model.to_json())
    return model
