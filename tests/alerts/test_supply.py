"""What a burst does to the plan of the reservoir that feeds it."""

import pytest

from app.core.time import HOUR, SLOT
from tests.alerts.simulation import START
from tests.supply.sites import gauges, planned, settings
from tests.support import ok


def test_a_plan_pumps_for_a_confirmed_burst_until_it_is_repaired(zone):
    def demand_and_hours_left():
        gauges(zone.api, zone.name, 4 - (zone.now - START) / (20 * HOUR), 0, zone.now)
        plan, points = planned(zone.api, zone.name, zone.now, unit="L/s")
        return points.demand.mean(), plan["hours_left"]["stopped"]

    described = settings(zone.name, zones=[zone.name], tariff=None, area=1000)
    ok(zone.api.put(f"/v1/reservoirs/{zone.name}", json=described))
    usual, usual_hours = demand_and_hours_left()
    [alert] = zone.run(HOUR, extra=60)
    ok(zone.act(alert, "acknowledge", burst=True))
    for _ in range(2):
        demand, hours = demand_and_hours_left()
        assert demand == pytest.approx(usual + 60, abs=6)
        assert hours < 0.7 * usual_hours
        zone.run(SLOT, extra=60)
    zone.run(2 * HOUR)
    assert demand_and_hours_left()[0] == pytest.approx(usual, abs=4)
