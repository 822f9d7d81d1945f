from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.core.calendar import Calendar
from app.core.time import ALWAYS, DAY, HOUR, SLOT, WEEK
from app.detection.measured import MeasuredFlow, complete_until
from app.metering.boundary import boundary_changes
from app.metering.simulation import simulated_flow
from app.metering.zone import demand, latest, newest
from app.metering.zone_data import Meter, MeterSeries, ZoneData

CHANGE = 20_000 * DAY
BEFORE, AFTER = (ALWAYS[0], CHANGE), (CHANGE, ALWAYS[1])
START, END = CHANGE - 4 * WEEK, CHANGE + WEEK
TIMES = np.arange(START, END, SLOT)
FLOW = simulated_flow(TIMES, timezone="UTC", seed=0)


def meter(values, coefficient=1, period=ALWAYS, reported=ALWAYS):
    return MeterSeries(Meter("m", "m3/h"), TIMES, values, coefficient, period).between(*reported)


def zone(*meters):
    changes = boundary_changes([(one.coefficient, one.period) for one in meters])
    return ZoneData(meters, Calendar("UTC"), boundary_changes=changes)


@pytest.mark.parametrize(
    ("terms", "changes"),
    [
        ([(1, ALWAYS)], ()),
        ([(1, AFTER)], ()),
        ([(1, BEFORE), (1, AFTER), (-1, ALWAYS)], ()),
        ([(1, (0, 5)), (1, (9, 20))], ()),
        ([(1, ALWAYS), (-1, AFTER)], (CHANGE,)),
        ([(1, ALWAYS), (1, (5, 9))], (5, 9)),
    ],
)
def test_a_replaced_meter_is_no_boundary_change(terms, changes):
    assert boundary_changes(terms) == changes


def test_a_meter_counts_only_between_its_dates():
    old = meter(np.where(TIMES < CHANGE, FLOW, 0), period=BEFORE)
    new = meter(np.where(TIMES < CHANGE, 9999, FLOW), period=AFTER)
    found, whole = demand(zone(old, new), START, END), demand(zone(meter(FLOW)), START, END)
    assert_allclose(found.flow, FLOW)
    assert_allclose(found.adjusted, whole.used)
    assert_allclose(MeasuredFlow.of(zone(old, new), START, END).flow, FLOW)


def test_with_no_meter_in_service_the_demand_is_unknown():
    found = demand(zone(meter(FLOW, period=AFTER)), START, END)
    assert_allclose(found.flow, np.where(TIMES < CHANGE, np.nan, FLOW))


def test_only_meters_in_service_are_waited_for():
    died = meter(FLOW, period=BEFORE, reported=(START, CHANGE - DAY))
    planned = meter(FLOW, period=(END + DAY, ALWAYS[1]), reported=(0, 0))
    data = zone(died, meter(FLOW, period=AFTER), planned)
    assert (newest(data), latest(data), complete_until(data)) == (END - SLOT, END, END)
    assert MeasuredFlow.of(data, START, END).decided_at(END) == END - SLOT


def test_a_meter_that_is_yet_to_report_leaves_the_past_known():
    assert latest(zone(meter(FLOW), meter(FLOW, -1, AFTER, reported=(0, 0)))) == CHANGE


@pytest.mark.parametrize("transfer", [0.4 * FLOW, 0.2 * FLOW.mean() + 1e-3 * FLOW])
def test_demand_before_a_moved_boundary_is_adjusted_for_learning_only(transfer):
    data = zone(meter(FLOW), meter(transfer, -1, AFTER, reported=AFTER))
    found, wanted = demand(data, START, END), FLOW - transfer
    assert_allclose(found.flow, np.where(TIMES < CHANGE, FLOW, wanted))
    assert np.nanmean(np.abs(found.adjusted - wanted)) < 0.04 * wanted.mean()
    unaware = demand(replace(data, boundary_changes=()), START, END)
    assert np.nanmean(np.abs(unaware.adjusted - wanted)) > 0.15 * wanted.mean()


def test_the_step_is_estimated_only_from_what_is_known_at_the_time():
    data = zone(meter(FLOW), meter(0.4 * FLOW, -1, AFTER))
    assert not demand(data.between(START, CHANGE), START, CHANGE).adjustments
    [step] = demand(data.between(START, CHANGE + HOUR), START, CHANGE + HOUR).adjustments
    assert step.offset < 0
