"""The HTTP application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from importlib.metadata import metadata

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline

from app import logs
from app.api import dashboard, health, studies
from app.api.alerting import alerts, channels, overview
from app.api.catalog import keys, meters, zones
from app.api.common import problems, uploads
from app.api.common.middleware import LimitsMiddleware
from app.api.forecasting import accuracy, backtests, charts, exports, forecasts, models
from app.api.ingestion import demand, imports, influxdb, ingest, readings, weather
from app.api.leakage import league, repairs, volumes, zone_leakage
from app.api.supply import reservoirs, tariffs
from app.service.runtime.resources import Runtime
from app.service.runtime.schedule import scheduled
from app.settings import Settings
from app.store.engine.migrate import migrate

RESOURCES = (
    ingest,
    influxdb,
    weather,
    forecasts,
    zones,
    overview,
    meters,
    readings,
    imports,
    demand,
    models,
    accuracy,
    backtests,
    alerts,
    channels,
    keys,
    league,
    zone_leakage,
    repairs,
    volumes,
    reservoirs,
    tariffs,
    exports,
    charts,
    studies,
    health,
    dashboard,
)


def create_app(settings: Settings) -> FastAPI:
    logs.configure()
    runtime = Runtime.of(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        migrate(runtime.database)
        with closing(runtime), scheduled(runtime) if runtime.settings.scheduler else nullcontext():
            yield

    package = metadata("diurnal")
    app = FastAPIOffline(
        title="Diurnal",
        summary=package["Summary"],
        version=package["Version"],
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,  # a gateway would take the redirect for success, and drop its batch
        responses=problems.DOCUMENTED,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.runtime = runtime
    app.state.large_uploads = asyncio.Semaphore(uploads.LARGE_AT_ONCE)
    app.add_middleware(GZipMiddleware, compresslevel=1)  # higher levels cost much and gain little
    app.add_middleware(LimitsMiddleware)
    problems.install(app)
    for resource in RESOURCES:
        app.include_router(resource.router)
    return app


def served() -> FastAPI:
    """What each of uvicorn's processes runs."""
    return create_app(Settings())
