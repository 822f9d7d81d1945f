from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.calendar import Calendar
from app.core.time import HOUR, SLOT, WEEK, midnight
from app.core.units import to_m3h
from app.metering.simulation import simulated_flow
from app.metering.zone import Flag, demand
from app.metering.zone_data import Meter, MeterSeries, ZoneData

ROME = Calendar("Europe/Rome", "IT")
START = midnight(date(2026, 1, 12), ROME.timezone)  # a Monday, five weeks without a holiday
TIMES = np.arange(START, START + 5 * WEEK, SLOT)
DAYS, HOURS = np.divmod(np.arange(len(TIMES)) / 12, 24)


@pytest.fixture
def flow():
    return simulated_flow(TIMES, timezone=ROME.timezone)


def at(day, hour, hours=1 / 12):
    first = 288 * day + round(12 * hour)
    return slice(first, first + round(12 * hours))


def flags(*meters, step=SLOT, calendar=ROME, unit="m3/h", start=START, **settings):
    times, meter_series = np.arange(start, start + 5 * WEEK, step), []
    for flow in meters:
        values = flow.reshape(len(times), -1).mean(axis=1)
        sent = ~np.isnan(values)
        if settings.get("on_change"):
            sent[1:] &= np.diff(values) != 0
        meter_series.append(MeterSeries(Meter("m", unit, **settings), times[sent], values[sent]))
    return demand(ZoneData(tuple(meter_series), calendar), start, start + 5 * WEEK).flag


def only(found, flag, *places):
    expected = np.zeros(len(found), int)
    for place in places:
        expected[place] = flag
    assert np.flatnonzero(found != expected).tolist() == []


@pytest.mark.parametrize("step", [SLOT, 3 * SLOT, HOUR])
def test_healthy_flow_is_kept(flow, step):
    assert not flags(flow, step=step).any()
    assert not flags(np.round(flow / 12) * 12, step=step).any()
    assert not flags(np.maximum(flow - 60, 0), step=step).any()


@pytest.mark.parametrize("value", [900, -900, 65_535, 1e300])
@pytest.mark.parametrize("step", [SLOT, HOUR])
def test_spikes_are_flagged_even_in_the_newest_reading(flow, value, step):
    places = [at(3, 4, step / HOUR), slice(-step // SLOT, None)]
    for place in places:
        flow[place] = value
    only(flags(flow, step=step), Flag.SPIKE, *places)


@pytest.mark.parametrize("step", [SLOT, HOUR])
def test_daily_spikes_do_not_become_a_habit(flow, step):
    places = [at(day, day * 7 % 24, step / HOUR) for day in range(35)]
    for place in places:
        flow[place] = 900
    only(flags(flow, step=step), Flag.SPIKE, *places)


def test_hours_of_nonsense_are_spikes(flow):
    flow[at(34, 12, 12)] *= 100
    only(flags(flow), Flag.SPIKE, at(34, 12, 12))


@pytest.mark.parametrize(("value", "step"), [(170, SLOT), (170, HOUR), (0, SLOT)])
def test_a_flow_that_is_wrong_for_its_hour_is_an_outlier(flow, value, step):
    flow[at(16, 3, 1)] = value
    only(flags(flow, step=step), Flag.OUTLIER, at(16, 3, 1))


def test_one_outlier_does_not_hide_another(flow):
    flow[at(16, 2, 1.5)], flow[at(19, 3)] = 380, 110
    only(flags(flow), Flag.OUTLIER, at(16, 2, 1.5), at(19, 3))


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize("factor", [0.5, 1.2, 2])
@pytest.mark.parametrize("hours", [1, 3, 8, 24, 72, 400])
def test_a_change_that_goes_on_is_kept_however_young(flow, step, factor, hours):
    flow[-12 * hours :] *= factor
    assert not flags(flow, step=step).any()


def test_a_burst_is_kept_from_its_second_reading(flow):
    flow[-1] += 100
    only(flags(flow), Flag.OUTLIER, -1)
    flow[-2] += 100
    assert not flags(flow).any()


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize("days", [[20], [20, 21, 22, 23], [34]])
def test_hot_evenings_are_kept(flow, step, days):
    flow *= 1 + np.isin(DAYS, days) * 0.8 * np.exp(-0.5 * ((HOURS - 20) / 1.5) ** 2)
    assert not flags(flow, step=step).any()


def test_a_holiday_is_kept_whether_the_calendar_knows_it_or_not(flow):
    flow[at(16, 0, 24)] = flow[at(13, 0, 24)]
    assert not flags(flow).any()
    flow[at(16, 0, 0.5)] += 100
    assert not flags(
        flow, calendar=Calendar("Europe/Rome", days_off=((date(2026, 1, 28), "Fair"),))
    ).any()


def test_a_clock_change_makes_no_outliers():
    start = midnight(date(2026, 3, 2), ROME.timezone)
    flow = simulated_flow(TIMES - START + start, timezone=ROME.timezone)
    assert not flags(flow, start=start).any()


def test_routine_draws_are_kept(flow):
    weekly, tank = flow.copy(), flow.copy()
    for day in range(1, 35, 7):
        weekly[at(day, 3, 0.5)] += 120
    for day in range(0, 35, 2):
        tank[at(day, day * 5 % 24, 1 / 3)] += 600
    assert not flags(weekly).any()
    assert not flags(tank).any()


def test_reverse_flow_is_kept(flow):
    flow[at(10, 2, 5)] *= -3
    assert not flags(flow).any()


def near_zero(noise):
    return noise * np.random.default_rng(0).integers(-2, 3, len(TIMES)) / 2


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(
    ("day", "days", "flag"),
    [
        (20, 0.5, Flag.FLAT),
        (20, 1.5, Flag.FLAT),
        (32, 3, Flag.ZERO),  # it goes on
        (0, 10, Flag.ZERO),  # nothing came before
        (5, 20, Flag.ZERO),  # the zone may have been shut
    ],
)
def test_zeros_are_a_dead_meter_only_if_the_pattern_goes_on(flow, step, noise, day, days, flag):
    dead = at(day, 0, 24 * days)
    flow[dead] = near_zero(noise)[dead]
    only(flags(flow, step=step), flag, dead)


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize(
    ("before", "after", "flag"),
    [(1, 2, Flag.OUTAGE), (0.2, 1, Flag.ZERO), (1, 0.2, Flag.ZERO), (1, 1, Flag.FLAT)],
)
def test_the_hours_around_a_run_at_zero_tell_its_cause(flow, step, before, after, flag):
    flow[at(20, 6, 3)] *= before
    flow[at(20, 9, 8)] = 0
    flow[at(20, 17, 3)] *= after
    assert set(flags(flow, step=step)[at(20, 9, 8)]) == {flag}


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("off", [HOURS // 1 != 6, HOURS < 5, DAYS % 7 >= 5])
def test_a_zone_that_is_off_at_times_may_be_off_for_days(flow, noise, off):
    off = off | (DAYS >= 31)
    assert not flags(np.where(off, near_zero(noise), flow)).any()


def test_an_inlet_at_zero_is_dead_unless_the_other_takes_over(flow):
    inlet = flow / 2
    inlet[at(20, 9, 72)] = 0
    only(flags(inlet, flow / 2), Flag.FLAT, at(20, 9, 72))
    assert not flags(inlet, flow - inlet).any()


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("value", [65_535, 4_294_967_295])
def test_a_zone_supplied_an_hour_a_day_has_spikes_even_on_a_holiday(flow, step, noise, value):
    flow = np.where(HOURS // 1 == 6, flow, near_zero(noise))
    flow[at(16, 14, step / HOUR)] = value
    calendar = Calendar("Europe/Rome", days_off=((date(2026, 1, 28), "Fair"),))
    only(flags(flow, step=step, calendar=calendar), Flag.SPIKE, at(16, 14, step / HOUR))


@pytest.mark.parametrize("step", [SLOT, HOUR])
@pytest.mark.parametrize(("value", "hours"), [(41.3, 8), (41.3, 480), (65_535, 100)])
def test_a_stuck_meter_is_flat_though_its_last_digit_moves(flow, step, value, hours):
    flow[at(10, 9, hours)] = value + np.random.default_rng(0).integers(-1, 2, 12 * hours) / 100
    only(flags(flow, step=step), Flag.FLAT, at(10, 9, hours))


def test_a_small_meter_is_stuck_though_its_last_digit_is_large(flow):
    flow = (flow / 40).round(2)
    flow[at(10, 9, 6)] = 1.5 + np.random.default_rng(0).integers(-1, 2, 72) / 100
    only(flags(flow), Flag.FLAT, at(10, 9, 6))


def test_a_meter_stuck_with_gaps_is_flat(flow):
    flow[at(34, 12, 12)] = np.tile([np.nan] * 7 + [41.3] * 5, 12)
    found = flags(flow)
    assert set(found[flow == 41.3]) == {Flag.FLAT}
    assert not found[: 288 * 34].any()


def test_a_meter_that_sticks_again_and_again_at_one_value_is_flat(flow):
    places = [at(day, 9, 6) for day in (3, 12, 20, 30)]
    for place in places:
        flow[place] = 91.7
    only(flags(flow), Flag.FLAT, *places)


def test_a_sum_does_not_hide_a_stuck_inlet(flow):
    other = flow / 3
    other[at(10, 9, 6)] = 20
    only(flags(flow, other), Flag.FLAT, at(10, 9, 6))


def test_a_constant_meter_is_dead_alone_but_a_fixed_draw_beside_a_larger(flow):
    assert set(flags(np.full(len(flow), 41.3))) == {Flag.FLAT}
    assert not flags(flow, np.full(len(flow), -10.0)).any()


@pytest.mark.parametrize("off", [0, 0.02, 20])
def test_a_pump_at_constant_flow_is_not_stuck(flow, off):
    pump = np.where((HOURS + 5 * DAYS) % 24 < 9 + DAYS % 4, 44.0, off)
    assert not flags(flow, pump).any()


def test_a_standby_inlet_may_open(flow):
    standby = np.zeros(len(flow))
    standby[at(10, 9, 6)] = 50
    assert not flags(flow - standby, standby).any()


def test_an_on_change_meter_may_rest_for_as_long_as_it_declares(flow):
    flow[at(10, 9, 10)] = 120
    assert not flags(flow, on_change=True, max_gap=12 * HOUR).any()
    only(flags(flow, on_change=True), Flag.FLAT, at(10, 9, 10))


@given(st.integers(0, 1000), st.sampled_from(["L/s", "m3/s", "MGD"]), st.floats(0.01, 1000))
def test_flags_depend_on_neither_unit_nor_size(seed, unit, size):
    flow = simulated_flow(TIMES, timezone=ROME.timezone, seed=seed)
    flow[at(3, 4)], flow[at(9, 3)], flow[at(20, 9, 6)] = 2000, 200, 10
    found = flags(flow * size / to_m3h(unit), unit=unit)
    assert set(found) == {Flag.USED, Flag.SPIKE, Flag.OUTLIER, Flag.FLAT}
    assert found.tolist() == flags(flow).tolist()


@given(
    st.lists(st.floats(allow_infinity=False) | st.just(np.nan), max_size=60), st.integers(1, 2000)
)
@pytest.mark.filterwarnings("error")
def test_any_values_give_a_finite_flow_or_a_gap(values, minutes):
    times = START + 60_000 * minutes * np.arange(len(values))
    for kind, unit in {"flow": "cfs", "volume": "ML", "totalizer": "L", "level": "m"}.items():
        series = MeterSeries(Meter("m", unit, kind), times, np.array(values, float))
        found = demand(ZoneData((series,), ROME), START, START + WEEK)
        assert (np.isfinite(found.flow) == (found.flag != Flag.GAP)).all()


def test_a_weekly_draw_is_a_routine_even_if_last_weeks_fell_on_a_holiday(flow):
    calendar = Calendar("Europe/Rome", days_off=((date(2026, 2, 2), "Feast"),))
    for day in (21, 28):
        flow[at(day, 1, hours=1)] += 90
    assert (flags(flow, calendar=calendar) == Flag.USED).all()
