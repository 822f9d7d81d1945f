"""The HTTP application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from importlib.metadata import metadata

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import logs
from app.api import (
    accuracy,
    alerts,
    backtests,
    channels,
    dashboard,
    demand,
    exports,
    forecasts,
    health,
    ingest,
    keys,
    meters,
    models,
    overview,
    problems,
    readings,
    studies,
    uploads,
    weather,
    zones,
)
from app.api.middleware import Gatehouse
from app.service.runtime import Runtime
from app.service.schedule import scheduled
from app.settings import Settings
from app.store.migrate import migrate

RESOURCES = (
    ingest,
    forecasts,
    zones,
    overview,
    meters,
    readings,
    demand,
    weather,
    models,
    accuracy,
    backtests,
    alerts,
    channels,
    exports,
    studies,
    keys,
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
    app.add_middleware(Gatehouse)
    problems.install(app)
    for resource in RESOURCES:
        app.include_router(resource.router)
    return app


def served() -> FastAPI:
    """What each of uvicorn's processes runs."""
    return create_app(Settings())
