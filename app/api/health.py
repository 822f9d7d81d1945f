"""Routes about the service itself: its health, its metrics and the caller's key."""

import os
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from pydantic import BaseModel

from app import clock
from app.api.common.access import READ, Service
from app.core.errors import Unavailable
from app.core.time import SECOND
from app.service.alerting import overview
from app.service.catalog.keys import Key, Role
from app.store.engine.database import Database

router = APIRouter(tags=["operation"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(service: Service) -> dict[str, str]:
    """Its database answers too."""
    service.database.check()
    return {"status": "ok"}


class OwnKey(BaseModel, from_attributes=True):
    name: str
    role: Role
    zones: list[str] | None


@router.get("/v1/key")
async def describe_key(key: Annotated[Key, READ]) -> OwnKey:
    """The name, role and zones of the key that was sent."""
    return OwnKey.model_validate(key)


@router.get("/metrics", response_class=Response)
def read_metrics(service: Service, key: Annotated[Key, READ]) -> Response:
    """For Prometheus. It needs a key, since it names the zones."""
    registry = CollectorRegistry()
    shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    registry.register(MultiProcessCollector(None) if shared else REGISTRY)
    registry.register(_Zones(service.database, key))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Zones(Collector):
    def __init__(self, database: Database, key: Key) -> None:
        self.database, self.key = database, key

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            every = overview.health(self.database, now := clock.now())
        except Unavailable:
            return  # the other figures matter most just then
        reading = _gauge("reading_age_seconds", "Age of the zone's newest reading.")
        model = _gauge("model_age_seconds", "Age of the zone's newest model.")
        checked = _gauge("checked", "1 if the zone's flow is being checked for bursts, else 0.")
        unchecked = _gauge("unchecked", "1 for the reason why it is not.", "reason")
        for zone, newest_reading, newest_model, reason in every:
            if not self.key.sees(zone):
                continue
            for ages, time in (reading, newest_reading), (model, newest_model):
                if time:
                    ages.add_metric([zone], (now - time) / SECOND)
            checked.add_metric([zone], reason is None)
            if reason:
                unchecked.add_metric([zone, reason], 1)
        yield from (reading, model, checked, unchecked)


def _gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"diurnal_zone_{name}", text, labels=["zone", *labels])
