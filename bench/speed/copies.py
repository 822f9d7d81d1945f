"""Many zones as copies of one, made inside the database: training each would take hours."""

import numpy as np
import sqlalchemy as sa

from app import clock
from app.service.alerting import detector_state, live_round
from app.service.catalog import zones
from app.service.catalog.schemas import ZoneSettings
from app.service.forecasting import hourly_round
from app.service.leakage import figures
from app.store import tables
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection
from app.store.leakage import figures as stored_figures
from bench.speed.rig import Rig
from tests.support import ZONE, ok, post

FIRST, AT_A_TIME = "zone0", 500


def copy_zone(rig: Rig, count: int, times: np.ndarray, values: np.ndarray) -> None:
    """Zones with these readings, each as the scheduler leaves one that has gone live."""
    database = rig.database
    ok(rig.api.put(f"/v1/zones/{FIRST}", json=ZONE))
    post(rig.api, FIRST, times, values)
    rig.train(FIRST)
    live_round.detect_zone(database, FIRST, clock.now())
    hourly_round.update_zones(database, [FIRST], clock.now())
    add_zones(rig, count)
    with database.write() as connection:
        connection.execute(tables.meters.update().values(watermark=int(times[-1])))
    copy_figures(rig)

    with database.write() as connection:
        if not database.file:  # an index is made faster afterwards
            connection.exec_driver_sql("ALTER TABLE readings DROP CONSTRAINT readings_pkey")
        for table in tables.readings, tables.cached_readings:
            _copy_rows(connection, table, "meter_id", tables.meters)
        for table in tables.models, tables.reference_forecasts, tables.issued_forecasts:
            _copy_rows(connection, table, "zone_id", tables.zones)
        if not database.file:
            connection.exec_driver_sql("ALTER TABLE readings ADD PRIMARY KEY (meter_id, time)")
    if not database.file:  # what autovacuum would long have done
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
    _copy_progress(rig, count)


def add_zones(rig: Rig, count: int) -> None:
    for names in _batches(count):
        zones.apply(rig.database, zones.Setup(dict.fromkeys(names, ZoneSettings(**ZONE))))


def copy_figures(rig: Rig) -> None:
    """The first zone's daily figures, for others that have no readings."""
    every, first = zones.every(rig.database), zones.get(rig.database, FIRST).id
    figures.update(rig.database, every)
    with rig.database.write() as connection:
        sources = stored_figures.sources(connection, [zone.id for zone in every])
        blocks = stored_figures.blocks(connection, [first], 0, 2**30)[first]
        for source in sources.values():
            source = source._replace(until=sources[first].until)
            stored_figures.replace(connection, source, 0, blocks)


def _batches(count: int) -> list[list[str]]:
    names = [f"zone{number}" for number in range(1, count)]
    return [names[first : first + AT_A_TIME] for first in range(0, len(names), AT_A_TIME)]


def _copy_rows(connection: Connection, table: sa.Table, key: str, owners: sa.Table) -> None:
    """So far the table has only the first zone's or meter's rows."""
    copied = [column for column in table.c if column.name not in ("id", key)]
    rows = sa.select(*copied).cte().prefix_with("MATERIALIZED")
    others = sa.select(owners.c.id, rows).select_from(owners.join(rows, owners.c.name != FIRST))
    connection.execute(table.insert().from_select([key, *copied], others))


def _copy_progress(rig: Rig, count: int) -> None:
    database, first = rig.database, zones.get(rig.database, FIRST)
    for names in _batches(count):
        now = clock.now()
        with database.write() as connection:
            [loaded] = detector_state.load(database, connection, [first], now)
            loaded.state.alerts.clear()
            found = zones.find_each(connection, names)
            copies = [loaded._replace(zone=zone) for zone in found]
            detector_state.save(connection, copies, now, {zone.id: 0 for zone in found})
            for zone in found:
                [meter] = zone.meters
                cache = tables.cached_readings.update().filter_by(meter_id=meter.id)
                connection.execute(cache.values(bookmark=meter.stored.bookmark))
            done = {"status": first.state.status, "issued_for": first.state.issued_for}
            done |= {"trained_at": now, "detected_at": now}
            noted = {zone.id: done | {"trained_history": zone.state.history} for zone in found}
            stored_zones.note_each(connection, noted)
            versions = {
                state.id: {
                    "detected_version": state.slot_version,
                    "forecast_version": state.hour_version,
                }
                for state, _ in stored_zones.each_named(connection, names)
            }
            stored_zones.note_each(connection, versions)
