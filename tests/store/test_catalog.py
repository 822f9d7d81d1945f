"""Zones and meters while others change them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.errors import Unavailable
from app.service.catalog import meters, zones
from app.service.catalog.schemas import ZoneSettings
from app.store.catalog import meters as stored_meters
from app.store.engine.migrate import migrate
from tests.support import ZONE


def test_a_zone_that_is_being_changed_is_read_with_its_own_meters(database):
    def change(times):
        for turn in range(times):
            zones.put(database, "north", ZoneSettings(**ZONE, meters=choices[turn % 2]))

    choices = [{"a": 1}, {"b": 1, "c": -1}]
    migrate(database)
    change(1)
    with ThreadPoolExecutor(1) as pool:
        changing = pool.submit(change, 20)
        while True:
            zone = zones.get(database, "north")
            assert {meter.name: meter.coefficient for meter in zone.meters} == zone.settings.meters
            if changing.done():
                break
    changing.result()


def test_a_meter_that_is_deleted_whenever_it_is_made_is_not_waited_for(database, monkeypatch):
    def made_and_deleted(connection, names):
        create_missing(connection, names)
        for meter in stored_meters.named(connection, names):
            stored_meters.delete(connection, meter.id)

    migrate(database)
    create_missing = stored_meters.create_missing
    monkeypatch.setattr(stored_meters, "create_missing", made_and_deleted)
    with pytest.raises(Unavailable, match="Try again"), meters.locked(database, ["north"]):
        pass
