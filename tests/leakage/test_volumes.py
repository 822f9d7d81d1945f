from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.time import DAY, HOUR, SLOT
from app.leakage.volumes import volume_table
from app.metering.zone_data import Meter, MeterSeries
from tests.leakage.zones import END, END_DAY, TIMEZONE, figures_of, readings, zone_data

MAY = range(END_DAY - 31, END_DAY)
TENTH = END - 22 * DAY


def table(data, days=MAY, step="month"):
    return volume_table({"z": (figures_of(data, days.start, days.stop), TIMEZONE)}, days, step)


def may(times, flow, **fields):
    return table(zone_data(times, flow, **fields)).iloc[0]


def volume(times, flow):
    return flow[times >= END - 31 * DAY].sum() * (times[1] - times[0]) / HOUR


def during(times, start, length):
    return (times >= start) & (times < start + length)


@settings(max_examples=15)
@given(st.integers(0, 24 * 16), st.integers(1, 24 * 5))
def test_a_gap_is_estimated_and_kept_apart(offset, hours):
    times, flow = readings(70)
    gap = during(times, TENTH + offset * HOUR, hours * HOUR)
    month = may(times, np.where(gap, np.nan, flow))
    assert month.measured_m3 == pytest.approx(volume(times, flow * ~gap))
    assert month.estimated_m3 == pytest.approx(flow[gap].sum(), rel=0.1)
    assert month.total_m3 == pytest.approx(volume(times, flow), rel=0.01)
    assert month.coverage == pytest.approx(1 - hours / 744)
    assert month.complete


def test_a_gap_takes_the_level_around_it_and_the_shape_of_its_weekdays():
    times, flow = readings(70)
    weekend = (times - END) // DAY % 7 >= 5
    flow = flow * np.where(weekend, 0.5, 1) + 40 * (times > TENTH - 5 * DAY)
    gap = during(times, TENTH + 6 * DAY, 2 * DAY)
    assert weekend[gap].all()
    estimate = may(times, np.where(gap, np.nan, flow)).estimated_m3
    assert estimate == pytest.approx(flow[gap].sum(), rel=0.05)


def test_a_gap_is_not_estimated_across_a_change_of_boundary():
    times, flow = readings(70)
    flow *= np.where(times < TENTH, 1, 2)
    gap = during(times, TENTH - 3 * DAY, 3 * DAY)
    month = may(times, np.where(gap, np.nan, flow), boundary_changes=(TENTH,))
    assert month.estimated_m3 == pytest.approx(flow[gap].sum(), rel=0.05)


@pytest.mark.parametrize(
    ("value", "length"),
    [
        *((0, length) for length in (SLOT, HOUR, 9 * HOUR, 3 * DAY)),
        *((55.5, DAY), (65535, SLOT), (-6900, SLOT), (1e9, HOUR)),
    ],
)
@pytest.mark.parametrize("excluded", [(), ((TENTH - DAY, TENTH + 4 * DAY),)])
def test_a_faulty_meter_is_estimated_even_in_an_excluded_period(value, length, excluded):
    times, flow = readings(70, SLOT)
    faulty = np.where(during(times, TENTH + 9 * HOUR, length), value, flow)
    month = may(times, faulty, excluded=excluded)
    assert month.total_m3 == pytest.approx(volume(times, flow), rel=0.005)
    assert month.coverage == pytest.approx(1 - length / (31 * DAY))


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize(("hours", "refill"), [(3, 100), (9, 100), (24, 100), (60, 150)])
def test_an_outage_is_measured_as_no_water(step, hours, refill):
    times, flow = readings(70, step)
    flow *= ~during(times, TENTH + 9 * HOUR, hours * HOUR)
    flow += refill * during(times, TENTH + (9 + hours) * HOUR, 2 * HOUR)
    month = may(times, flow)
    assert (month.measured_m3, month.estimated_m3) == (pytest.approx(volume(times, flow)), 0)


def counter(times, flow):
    totals = np.cumsum(flow) * (times[1] - times[0]) / HOUR
    return MeterSeries(Meter("inlet", "m3", "totalizer"), times[1:], totals[:-1])


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize("hours", [6, 20])
def test_a_counter_that_stands_had_no_water_unless_it_catches_up(step, hours):
    times, flow = readings(70, step)
    stop = during(times, TENTH, hours * HOUR)

    def tenth(flow):
        data = replace(zone_data(times, flow), meter_series=(counter(times, flow),))
        return table(data, range(END_DAY - 22, END_DAY - 21), "day").iloc[0]

    day, shut = during(times, TENTH, DAY), flow * ~stop
    assert (tenth(shut).total_m3, tenth(shut).coverage) == pytest.approx(
        (shut[day].sum() * step / HOUR, 1), rel=0.001
    )
    late = shut + flow[stop].sum() * (times == TENTH + hours * HOUR)
    assert tenth(late).total_m3 == pytest.approx(flow[day].sum() * step / HOUR, rel=0.05)


@pytest.mark.parametrize("dry_nights", [False, True])
def test_weeks_at_zero_are_neither_measured_nor_estimated_until_an_operator_says(dry_nights):
    times, flow = readings(70)
    flow *= (times % DAY >= 4 * HOUR) | (not dry_nights)
    period = TENTH - 5 * DAY, TENTH + 15 * DAY
    zeros = flow * ~during(times, period[0], 20 * DAY)
    zeros[during(times, TENTH, DAY)] = np.nan  # the logger was off too
    month = may(times, zeros)
    assert (month.estimated_m3, month.complete) == (0, False)
    assert month.coverage == pytest.approx(11 / 31, abs=0.01)

    shut = may(times, zeros, no_water=(period,))
    assert (shut.total_m3, shut.coverage, shut.complete) == (month.measured_m3, 1, True)
    dead = may(times, zeros, meter_faults=(period,))
    assert (dead.measured_m3, dead.complete) == (month.measured_m3, True)
    assert dead.total_m3 == pytest.approx(volume(times, flow), rel=0.02)


def test_a_zone_that_was_shut_has_no_night_flow_to_become_its_best():
    times, flow = readings(70)
    data = zone_data(times, flow * (times < TENTH), no_water=((TENTH, TENTH + 30 * DAY),))
    assert np.isnan(figures_of(data, END_DAY - 22, END_DAY).night_flow).all()


def test_hours_at_zero_are_a_dead_meter_while_the_other_inlet_runs_as_ever():
    times, flow = readings(70, SLOT)
    main = 0.7 * flow * ~during(times, TENTH + 9 * HOUR, 9 * HOUR)
    meters = [zone_data(times, part).meter_series[0] for part in (main, 0.3 * flow)]
    month = table(replace(zone_data(times, flow), meter_series=tuple(meters))).iloc[0]
    assert month.total_m3 == pytest.approx(volume(times, flow), rel=0.002)
    assert month.coverage == pytest.approx(1 - 9 / 744)


@pytest.mark.parametrize(("size", "length"), [(90, 4 * SLOT), (50, 2 * DAY), (2500, 3 * HOUR)])
@pytest.mark.parametrize("excluded", [(), ((TENTH, TENTH + 3 * DAY),)])
def test_a_burst_is_measured_water(size, length, excluded):
    times, flow = readings(70, SLOT)
    flow += size * during(times, TENTH + 2 * HOUR, length)
    month = may(times, flow, excluded=excluded)
    assert (month.measured_m3, month.estimated_m3) == (pytest.approx(volume(times, flow)), 0)


def test_nothing_is_made_up_before_the_first_reading_or_after_the_last():
    times, flow = readings(20)
    rows = table(zone_data(times, flow), range(END_DAY - 28, END_DAY + 7), "week")
    assert list(rows.complete) == [False, False, True, True, False]
    assert list(rows.coverage) == pytest.approx([0, 6 / 7, 1, 1, 0])
    assert list(rows.total_m3.isna()) == [True, False, False, False, True]
    assert not rows.estimated_m3.any()


def test_a_month_that_is_cut_short_does_not_pass_for_all_of_it():
    rows = table(zone_data(*readings(120)), range(END_DAY - 70, END_DAY - 20))
    assert list(rows.coverage) == pytest.approx([1, 1, 1])
    assert list(rows.complete) == [False, True, False]


def test_every_step_adds_up_to_the_same_through_clock_changes_and_blocks():
    times, flow = readings(400)
    data, days = zone_data(times, flow), range(END_DAY - 400, END_DAY)
    for step in "day", "week", "month":
        rows = table(data, days, step)
        assert rows.total_m3.sum() == pytest.approx(flow.sum())
        assert (rows.coverage == 1).all()
    steady = replace(data.meter_series[0], values=10 + 0.001 * flow)
    daily = table(replace(data, meter_series=(steady,)), days, "day")
    assert sorted(set((daily.total_m3 / 10.1).round())) == [23, 24, 25]
