"""Training, and the models that it makes."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.replies import Time
from app.service.catalog.schemas import Schema
from app.service.forecasting import models, training
from app.service.runtime.workers import awaited
from app.store.forecasting.models import StoredModel

router = APIRouter(tags=["models"])


class Report(BaseModel):
    """Also holds what cleaning removed, and how the model did on days that were held out."""

    model_config = ConfigDict(extra="allow")

    model: int
    created: Time
    newest_reading: Time
    accepted: bool = Field(description="False if it failed validation, and the old model stayed.")


class ModelList(BaseModel):
    in_use: int | None
    pinned: int | None
    models: list[Report]


class Pin(Schema):
    model: int = Field(ge=1, lt=2**31)


def _report(stored: StoredModel) -> Report:
    facts = {name: getattr(stored, name) for name in ("created", "newest_reading", "accepted")}
    return Report(**stored.report, model=stored.id, **facts)


@router.post(
    "/v1/zones/{zone}/train",
    response_model=Report,
    responses={202: {"description": "Training has begun."}},
    dependencies=[OPERATE],
)
async def train(service: Service, zone: TheZone, wait: bool = False) -> Report | Response:
    """Clean and train now. With `wait`, the reply is the new model's report."""
    future = await run_in_threadpool(training.start, service, zone.name)
    if not wait:
        return Response(status_code=202, headers={"Location": "models"})
    return _report(await awaited(future))


@router.get("/v1/zones/{zone}/models", dependencies=[READ])
def list_models(service: Service, zone: TheZone) -> ModelList:
    """Newest first."""
    stored, in_use = models.listed(service.database, zone)
    reports = [_report(each) for each in stored]
    return ModelList(in_use=in_use, pinned=zone.state.pinned_model, models=reports)


@router.put("/v1/zones/{zone}/pin", status_code=204, dependencies=[OPERATE])
def pin_model(service: Service, zone: TheZone, pin: Pin) -> None:
    """Forecast with this model, whatever is trained later."""
    models.pin(service.database, zone, pin.model)


@router.delete("/v1/zones/{zone}/pin", status_code=204, dependencies=[OPERATE])
def unpin_model(service: Service, zone: TheZone) -> None:
    models.pin(service.database, zone, None)
