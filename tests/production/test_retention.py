import numpy as np

from app import clock
from app.core.time import DAY, HOUR
from app.service.catalog import zones
from app.service.ingestion import readings
from app.store.forecasting import issued
from tests.support import ZONE, at, eventually, ok, post, running


def test_the_scheduler_forgets_all_that_is_old_and_nothing_else(database_url, monkeypatch):
    monkeypatch.setattr(readings, "AT_A_TIME", 2)
    old, recent = clock.now() - 62 * DAY, clock.now() - 59 * DAY
    times = [*range(old - 4 * HOUR, old + 1, HOUR), recent]
    with running(database_url) as api:
        ok(api.put("/v1/zones/north", json=ZONE))
        for meter in ("north", "unused"):
            for value in (1, 2):
                post(api, meter, times, [value] * len(times))
        zone = zones.get(api.runtime.database, "north").id
        with api.runtime.database.write() as connection:
            for start in (old, recent):
                forecast = issued.IssuedForecast(np.ones((3, 2016)), np.ones(288))
                issued.keep(connection, zone, start, 1, forecast)

    with running(database_url, scheduler=True, retention_days=60) as api:

        def forecasts():
            with api.runtime.database.read() as connection:
                return list(issued.between(connection, zone, old, recent + 1))

        eventually(lambda: forecasts() == [recent])  # they go last
        for meter in ("north", "unused"):
            for replaced in (False, True):
                page = ok(api.get("/v1/readings", params={"meter": meter, "replaced": replaced}))
                assert [at(row["time"]) for row in page["readings"]] == [recent]
