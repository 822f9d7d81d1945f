import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.metering.zone import Flag, demand, latest, newest
from app.metering.zone_data import Meter, MeterSeries, ZoneData

START = 20_000 * DAY


def series(minutes, values=None, coefficient=1, unit="m3/h", **settings):
    values = np.ones(len(minutes)) if values is None else np.array(values, float)
    times = START + MINUTE * np.array(minutes, np.int64)
    return MeterSeries(Meter("m", unit, **settings), times, values, coefficient)


def zone_data(*meter_series, **rest):
    return ZoneData(meter_series, Calendar("Europe/Rome"), **rest)


def test_demand_is_inflows_less_outflows_less_the_rise_of_tanks():
    zone = zone_data(
        series([0, 5, 10], [100, 110, 120]),
        series([0, 5, 10], [5, -5, nan], -1, "L/s"),
        series([0, 5, 10, 15], [3, 3.01, 3, 3], -200, "m", kind="level"),
    )
    found = demand(zone, START, START + 3 * SLOT)
    assert_allclose(found.flow, [100 - 18 - 24, 110 + 18 + 24, nan])
    assert found.flag.tolist() == [Flag.USED, Flag.USED, Flag.GAP]
    assert found.times.tolist() == [START, START + SLOT, START + 2 * SLOT]


def test_the_step_is_the_slowest_meters_and_is_filled_in_gaps():
    found = demand(zone_data(series(range(240)), series([0, 60, 120])), START, START + 5 * HOUR)
    assert found.step.tolist() == [HOUR] * 60
    assert demand(zone_data(series(range(60))), START, START + HOUR).step.tolist() == [SLOT] * 12


def test_an_excluded_period_takes_every_slot_it_touches():
    periods = ((START + 7 * MINUTE, START + 11 * MINUTE),)
    found = demand(
        zone_data(series([0, 5, 10, 15], [1, 2, 3, 4]), excluded=periods), START, START + HOUR
    )
    assert_allclose(found.flow[:4], [1, 2, 3, 4])
    assert_allclose(found.used[:4], [1, nan, nan, 4])
    assert found.flag[1] == Flag.EXCLUDED


@pytest.mark.parametrize("readings", [series([]), series([0, 5], [nan, nan])])
def test_a_meter_with_nothing_usable(readings):
    zone = zone_data(series([0, 5]), readings)
    assert demand(zone, START, START + HOUR).flag.tolist() == [Flag.GAP] * 12
    assert len(demand(zone, START, START).flow) == 0
    assert newest(zone) is latest(zone) is None


def test_a_reading_from_another_age_changes_nothing():
    zone = zone_data(series([-(10**9), 0, 5, 10, 15, 10**9], [9, 1, 2, 3, 4, 9]))
    assert_allclose(demand(zone, START, START + 5 * SLOT).used, [1, 2, 3, 4, nan])


@pytest.mark.parametrize(
    ("meter_series", "newest_minute", "latest_minute"),
    [
        ([series([0, 5, 10])], 10, 15),
        ([series([0, 1, 2])], 2, 5),
        ([series([0])], 0, 5),
        ([series([1260, 1320, 1380])], 1380, 1440),
        ([series([0, 60, 120], stamp="end")], 120, 125),
        ([series([0, 60, 120], unit="m3", kind="totalizer")], 120, 125),
        ([series([0, 5, 10, 600])], 600, 605),
        ([series([0, 5, 10], [1, 1, nan])], 5, 10),
        ([series([0, 5, 10]), series([0, 5])], 5, 10),
        ([series([590, 595, 600]), series([0], on_change=True)], 600, 605),
        ([series([590, 595, 600]), series([0], on_change=True, max_gap=HOUR)], 60, 65),
        ([series([590, 595, 600]), series([0, 30], [1, nan], on_change=True)], 30, 35),
        ([series([0, 60, 120], on_change=True), series([7], on_change=True)], 120, 125),
    ],
)
def test_newest_and_latest(meter_series, newest_minute, latest_minute):
    assert newest(zone_data(*meter_series)) == START + newest_minute * MINUTE
    assert latest(zone_data(*meter_series)) == START + latest_minute * MINUTE
