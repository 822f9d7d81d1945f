"""A zone's trained models: listing, pinning and choosing one."""

from app import clock
from app.core.errors import NotFound, NotReady
from app.core.time import Instant
from app.forecasting.model import FORMAT, Model, load_model
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database
from app.store.forecasting import models


def listed(database: Database, zone: Zone) -> tuple[list[models.StoredModel], int | None]:
    """The models, newest first, and the id of the one that forecasts now."""
    with database.read() as connection:
        used = models.in_use(connection, zone.id, clock.now() + 1, zone.state.pinned_model)
        return models.listed(connection, zone.id), used.id if used else None


def pin(database: Database, zone: Zone, model_id: int | None) -> None:
    with database.write() as connection:
        zones.revise(connection, zone, pinned_model=model_id)
        if model_id and all(each.id != model_id for each in models.listed(connection, zone.id)):
            raise NotFound(f"Zone {zone.name!r} has no model {model_id}. GET its models to choose.")


def for_start(database: Database, zone: Zone, start: Instant) -> tuple[models.StoredModel, Model]:
    """The model for a forecast from `start`, as stored and as loaded. Nothing is trained here.

    A model of another format is handed to the scheduler, which fits it again on the same days.
    If that format can still be read, the model serves meanwhile, or for good if the days are gone.
    """
    with database.read() as connection:
        stored = models.in_use(connection, zone.id, start, zone.state.pinned_model)
        if not stored:
            raise NotReady(_why_none(connection, zone))
    if model := load_model(stored.parameters):
        if stored.parameters["format"] != FORMAT and "refit" not in stored.parameters:
            _ask_for_refit(database, zone, stored)
        return stored, model
    outdated = f"Model {stored.id} was stored by another release"
    if stored.parameters.get("history") == zone.state.history:  # a refit failed on this very past
        raise NotReady(
            f"{outdated}, and too few of its readings are left to fit it again. "
            "Unpin it, ask for a later start, or load those readings."
        )
    _ask_for_refit(database, zone, stored)
    raise NotReady(f"{outdated}, and the scheduler is fitting it again. Try again in a minute.")


def _ask_for_refit(database: Database, zone: Zone, stored: models.StoredModel) -> None:
    with database.write() as connection:
        stored_zones.note(connection, zone.id, trained_at=0)  # which makes it due for training
        models.rewrite(connection, stored.id, stored.parameters | {"refit": "wanted"})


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
