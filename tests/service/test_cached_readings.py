"""Whatever happens to a meter's readings, its cache gives the flows that they give."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT, slot_of
from app.metering.resampling import flow_and_step
from app.service.catalog import zones
from app.service.ingestion import meter_series
from app.store import tables
from tests.support import ZONE, at, iso, ok, post

END = at("2026-05-04T00:00")
METERS = [
    ({}, SLOT),
    ({}, HOUR),
    ({}, 20 * SECOND),
    ({"stamp": "end"}, 45 * SECOND),
    ({"on_change": True}, MINUTE),
    ({"kind": "totalizer", "unit": "m3"}, 30 * SECOND),
]


def loaded(api, name, start, end, *, cached=True):
    database = api.runtime.database
    [meter] = zones.get(database, name).meters
    with database.write() as connection:
        kept = connection.execute(tables.cached_readings.select()).mappings().all()
        if not cached:
            connection.execute(tables.cached_readings.delete())
        series = meter_series.load(connection, meter, start, end)
        if kept and not cached:
            connection.execute(tables.cached_readings.insert(), kept)
    return series


def update_cache(api, name, now):
    database = api.runtime.database
    meter_series.update_caches(database, zones.get(database, name).meters, now)


@pytest.mark.parametrize(("seed", "case"), list(enumerate(METERS)))
def test_it_agrees_with_the_readings_after_any_changes(api, name, seed, case):
    (settings, step), random, imports = case, np.random.default_rng(seed), []
    settings, now = {"unit": "m3/h"} | settings, END

    def send(start, end):
        times = np.arange(start, end, step) + random.integers(0, 2) * SECOND
        times = times[(random.random(len(times)) > 0.02) & (times // HOUR % 31 > 0)]
        values = random.uniform(10, 20, len(times)).round(2)
        if settings.get("kind") == "totalizer":
            values += (times - END + 5 * DAY) / SECOND
        if len(times):
            imports.append(post(api, name, times, values)["import"])

    ok(api.put(f"/v1/meters/{name}", json=settings))
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    send(now - 4 * DAY, now)
    update_cache(api, name, now)
    for change in random.permutation(["new", "late", "undo", "delete", "unit", "future"] * 2):
        past = now - int(random.integers(1, 72)) * HOUR
        if change == "new":
            send(now, now := now + int(random.integers(1, 200)) * SLOT)
        elif change == "late":
            send(past, past + HOUR)
        elif change == "future":
            send(now + DAY, now + DAY + HOUR)
        elif change == "undo" and len(imports) > 1:
            ok(api.delete(f"/v1/imports/{imports.pop()}"))
        elif change == "delete":
            period = {"meter": name, "start": iso(past), "end": iso(past + HOUR)}
            ok(api.delete("/v1/readings", params=period))
        elif change == "unit" and "kind" not in settings:
            ok(
                api.put(
                    f"/v1/meters/{name}", json=settings | {"unit": random.choice(["L/s", "gpm"])}
                )
            )
        if random.random() < 0.6:
            update_cache(api, name, now)

        for end in now + 1, past + 7 * MINUTE:
            start = END - int(random.integers(80, 120)) * HOUR - 100 * SECOND
            both = [loaded(api, name, start, end, cached=cached) for cached in (True, False)]
            flows = [flow_and_step(series, slot_of(start) + HOUR, end) for series in both]
            np.testing.assert_allclose(*flows, rtol=1e-12, err_msg=change)
            assert both[0].times[-3:].tolist() == both[1].times[-3:].tolist()


def test_only_the_readings_since_it_was_made_are_read(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    times = np.arange(END - 28 * DAY, END + HOUR, SLOT)
    post(api, name, times[times < END], 5)
    update_cache(api, name, END)
    post(api, name, times[times >= END], 7)
    with api.runtime.database.write() as connection:  # behind the cache's back
        connection.execute(tables.readings.delete().where(tables.readings.c.time < END - DAY))
    series = loaded(api, name, END - 28 * DAY, END + HOUR)
    assert series.times.tolist() == times.tolist()
    assert series.values.tolist() == np.where(times < END, 5, 7).tolist()
