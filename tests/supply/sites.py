"""A simulated reservoir that holds about eight hours of a simulated zone's demand."""

import numpy as np
import pandas as pd

from app.core.time import SLOT
from tests.support import at, iso, ok, post

START = at("2026-03-03T18:00+01:00")  # a Tuesday, in the evening peak
TARIFF = {
    "timezone": "Europe/Rome",
    "currency": "EUR",
    "price": 0.1,
    "periods": [{"from": "07:00", "to": "22:00", "price": 0.25}],
}
MODES = [{"flow": 120, "power": 48}, {"flow": 210, "power": 96}]


def settings(name, **changes):
    return {
        "zones": ["town"],
        "level_meter": f"{name}-level",
        "inflow_meter": f"{name}-in",
        "area": 270,
        "min_level": 1.5,
        "max_level": 4.5,
        "unit": "m3/h",
        "tariff": "grid",
        "modes": MODES,
    } | changes


def reservoir(api, name, level=4.0, inflow=0.0, until=START, **changes):
    """Describe it, and send half an hour of that level and inflow."""
    ok(api.put(f"/v1/reservoirs/{name}", json=settings(name, **changes)))
    gauges(api, name, level, inflow, until)


def gauges(api, name, level, inflow, until):
    times = until - SLOT * np.arange(7)[::-1]
    post(api, f"{name}-level", times, np.full(7, level))
    post(api, f"{name}-in", times, np.full(7, inflow))


def ask(api, name, start=START, **query):
    return api.get(f"/v1/reservoirs/{name}/plan", params={"start": iso(start)} | query)


def planned(api, name, start=START, **query):
    plan = ok(ask(api, name, start, **query))
    return plan, pd.DataFrame(plan["points"])
