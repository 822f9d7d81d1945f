"""The demo's simulated reservoir, whose pumps follow its plan."""

import io
from contextlib import suppress

import orjson

from app.core.errors import NotFound, NotReady
from app.core.time import Instant
from app.core.units import to_m3h
from app.formats.batch import ReadOptions
from app.formats.readings import read_readings
from app.service.catalog import zones
from app.service.ingestion.ingest import ingest
from app.service.supply import plans, reservoirs, tariffs
from app.service.supply.schemas import WEEKDAYS, ReservoirSettings, TariffSettings
from app.store.engine.database import Database

NAME, TARIFF, UNIT = "simulated-tower", "simulated-grid", "L/s"
PERIODS = [
    {"from": "07:00", "to": "22:00", "price": 0.17},
    {"days": WEEKDAYS[:5], "from": "17:00", "to": "21:00", "price": 0.29},
]
SETTINGS = {
    "level_meter": f"{NAME}-level",
    "inflow_meter": f"{NAME}-inflow",
    "area": 900,
    "min_level": 1.5,
    "max_level": 4.5,
    "unit": UNIT,
    "tariff": TARIFF,
    "modes": [{"flow": 105, "power": 150}, {"flow": 180, "power": 300}],
    "follows_plan": True,
}
FIRST_LEVEL = 3.4


def create(database: Database, zone: str, now: Instant) -> None:
    """The zone, which draws about 90 L/s, has a model."""
    clock = zones.get(database, zone).settings.timezone
    tariff = {"timezone": clock, "currency": "EUR", "price": 0.09, "periods": PERIODS}
    tariffs.put(database, TARIFF, TariffSettings.model_validate(tariff))
    reservoirs.put(database, NAME, ReservoirSettings.model_validate(SETTINGS | {"zones": [zone]}))
    _send(database, now, level=FIRST_LEVEL, inflow=0)
    advance(database, now)


def advance(database: Database, now: Instant) -> None:
    """Move the level on, and switch the pumps as the plan says."""
    with suppress(NotFound, NotReady):  # a visitor may change or delete it
        inputs = plans.inputs_at(database, reservoirs.get(database, NAME), now)
        level = inputs.gauges.level_at(now, inputs.reservoir.area, inputs.outflow.flow[0])
        _send(database, now, level=level, inflow=float(inputs.plan.flow[0]) / to_m3h(UNIT))


def _send(database: Database, now: Instant, **values: float) -> None:
    rows = [{"meter": f"{NAME}-{name}", "time": now, "value": values[name]} for name in values]
    ingest(database, read_readings(io.BytesIO(orjson.dumps(rows)), ReadOptions(arrived=now)))
