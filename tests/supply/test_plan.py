"""The planner on arrays. Demand is simulated, and the reservoir holds eight hours of it."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.supply.config import STEP_HOURS, STEPS
from app.supply.flow_range import FlowRange
from app.supply.plan import plan
from app.supply.pumps import Pumps
from app.supply.reservoir import Outflow, Reservoir, surge

HOURS = np.arange(STEPS) * STEP_HOURS
DEMAND = 100 - 45 * np.cos((HOURS - 3) * np.pi / 12)
PRICES = np.select([HOURS % 24 < 7, HOURS % 24 < 17, HOURS % 24 < 21], [0.1, 0.18, 0.3], 0.1)
TANK = Reservoir(area=800 / 3, min_level=1.5, max_level=4.5, level=3)
PUMPS = Pumps(
    flows=np.array([0.0, 120, 210]),
    powers=np.array([0.0, 48, 96]),
    running=(frozenset(), frozenset("a"), frozenset("ab")),
    available=np.ones((STEPS, 3), bool),
    new_day=HOURS == 24,
    max_starts=None,
    inflow_today=np.empty(0),
)
WORKS = FlowRange(np.full(STEPS, 30.0), np.full(STEPS, 180.0), 0.4)
both_stations = pytest.mark.parametrize("station", [PUMPS, WORKS], ids=["pumps", "range"])


def outflow(flow=DEMAND, error=0.03):
    margin = error * STEP_HOURS * flow.cumsum()
    return Outflow(flow, margin, margin)


@both_stations
def test_a_plan_keeps_the_minimum_at_high_demand_and_avoids_the_peak(station):
    made = plan(TANK, station, outflow(), 0, PRICES)
    assert made.low.min() > 1.49 and made.level.max() <= 4.5 and made.level[-1] > 2.8
    assert np.allclose(np.diff(made.level) * TANK.area, STEP_HOURS * (made.flow - DEMAND)[:-1])
    assert made.flow[PRICES == 0.3].mean() < 35 and made.flow[PRICES == 0.1].mean() > 125
    assert made.shortfall is None and made.saving > 0.08 * made.cost


def test_the_figures_follow_from_the_schedule():
    made = plan(TANK, PUMPS, outflow(), 0, PRICES)
    power = np.select([made.flow == 120, made.flow == 210], [48, 96])
    assert made.energy == pytest.approx(power.sum() / 4)
    assert made.cost == pytest.approx(power @ PRICES / 4)
    assert made.starts == np.diff(power // 48, prepend=0).clip(0).sum() <= 6


def test_no_schedule_of_four_hour_blocks_is_cheaper():
    made = plan(TANK, PUMPS, outflow(error=0), 0, PRICES)
    blocks = np.array(list(product(range(3), repeat=12)), np.int8)
    by_block = DEMAND.reshape(12, 16).sum(1) / 4
    storage = TANK.storage + (4 * PUMPS.flows[blocks] - by_block).cumsum(1)
    holds = (storage > 32).all(1) & (storage <= 800).all(1) & (storage[:, -1] >= 400)
    assert made.cost < (PUMPS.powers[blocks[holds]] @ PRICES.reshape(12, 16).sum(1) / 4).min()


@both_stations
def test_the_currency_and_the_size_of_the_town_change_nothing(station):
    larger = (
        replace(station, flows=station.flows * 1024)
        if station is PUMPS
        else replace(station, least=station.least * 1024, most=station.most * 1024)
    )
    small = plan(TANK, station, outflow(), 0, PRICES)
    large = plan(
        replace(TANK, area=TANK.area * 1024), larger, outflow(DEMAND * 1024), 0, PRICES * 128
    )
    assert np.allclose(small.level, large.level, atol=0.01)


@both_stations
def test_negative_prices_are_used_and_spill_no_water(station):
    prices = np.where((HOURS >= 11) & (HOURS < 15), -0.2, 0.1)
    made = plan(TANK, station, outflow(), 0, prices)
    assert (made.flow[prices < 0] == station.most.max()).all()
    assert TANK.storage + STEP_HOURS * (made.flow - DEMAND).cumsum().max() <= TANK.capacity


def test_without_a_tariff_the_flow_is_steady():
    assert np.ptp(plan(TANK, WORKS, outflow(), 100, None).flow) < 1e-6
    made = plan(TANK, PUMPS, outflow(), 120, None)
    assert made.flow.max() == 120 and made.starts <= 2 and made.cost is None


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_the_limit_on_starts_holds_for_each_day(limit):
    prices = np.where(HOURS % 4 < 2, 0.02, 0.4)
    assert plan(TANK, PUMPS, outflow(), 0, prices).starts > 12
    made = plan(TANK, replace(PUMPS, max_starts=limit), outflow(), 0, prices)
    starts = np.diff(PUMPS.mode_of(made.flow), prepend=0).clip(0).reshape(2, -1).sum(1)
    assert starts.tolist() == [limit, limit] and made.shortfall is None


def test_the_starts_that_were_made_today_count():
    station = replace(PUMPS, max_starts=3, inflow_today=np.array([0, 118, 0, np.nan, 95, 205, 122]))
    made = plan(TANK, station, outflow(), 122, np.where(HOURS % 4 < 2, 0.02, 0.4))
    assert (np.diff(made.flow[:96], prepend=120) <= 0).all()


def test_a_slot_in_which_a_large_pump_starts_is_no_start_of_the_small_one():
    running = (frozenset(), frozenset("a"), frozenset("b"))
    today = np.array([0, 100, 210, 210, 130, 0])
    assert replace(PUMPS, running=running, max_starts=4, inflow_today=today).starts_left == 3


def test_the_reservoir_is_filled_before_an_outage():
    out = (HOURS >= 24) & (HOURS < 32)
    station = replace(PUMPS, available=np.column_stack([HOURS >= 0, ~out, ~out]))
    made = plan(TANK, station, outflow(), 0, PRICES)
    assert not made.flow[out].any() and made.shortfall is None and made.level[96] > 3.5


@both_stations
def test_when_no_schedule_holds_the_best_says_when_and_by_how_much(station):
    top = station.most.max()
    made = plan(TANK, station, outflow(np.where(HOURS < 10, top + 100, 50)), 0, PRICES)
    assert (made.flow[:40] == top).all()
    assert made.shortfall == pytest.approx((4, 600, 10))
    assert made.level.min() == 0


def test_sudden_draws_raise_the_reserve_and_a_daily_peak_does_not():
    past = np.tile(np.where(np.arange(288) < 12, 500.0, 100), 28)
    past[5000:5100] = np.nan
    assert surge(past) == 0 == surge(np.nan * past)
    past.reshape(-1, 12)[5::37] += 110
    assert surge(past) == pytest.approx(110)
    calm, lumpy = (replace(outflow(error=0), surge=size) for size in (0, 110))
    lowest = [plan(TANK, PUMPS, each, 0, PRICES).level.min() for each in (calm, lumpy)]
    assert lowest[0] < 1.8 < lowest[1]


def test_the_hours_left_allow_for_a_full_reservoir():
    assert TANK.hours_left(np.full(STEPS, -96.0)) == pytest.approx(400 / 96)
    assert TANK.hours_left(np.where(HOURS < 20, 100, -100)) == pytest.approx(28)
    assert TANK.hours_left(np.zeros(STEPS)) is None
    assert replace(TANK, level=1.4).hours_left(np.full(STEPS, 50)) == 0


def test_replanning_every_step_on_noisy_demand_does_not_flip_the_pumps():
    rng, tank, flows, levels = np.random.default_rng(0), TANK, [0.0], []
    for step in range(96):
        forecast = np.roll(DEMAND, -step) * rng.normal(1, 0.02)
        flows.append(
            plan(tank, PUMPS, outflow(forecast), flows[-1], np.roll(PRICES, -step)).flow[0]
        )
        rise = (flows[-1] - DEMAND[step] * rng.normal(1, 0.08)) * STEP_HOURS / tank.area
        tank = replace(tank, level=tank.level + rise)
        levels.append(tank.level)
    changes = np.flatnonzero(np.diff(flows))
    assert len(changes) <= 6 and np.diff(changes).min() * STEP_HOURS >= 1
    assert min(levels) > 1.5 and max(levels) < 4.52


@settings(max_examples=25)
@given(
    st.sampled_from([PUMPS, WORKS]),
    st.floats(0.01, 1e6),
    st.floats(0, 5.5),
    st.floats(0, 3),
    st.floats(0, 1),
    st.sampled_from([None, PRICES, -PRICES, 0 * PRICES]),
)
def test_any_reservoir_gets_a_plan_that_its_station_can_run(
    station, area, level, size, error, prices
):
    tank = replace(TANK, area=area, level=level)
    made = plan(tank, station, outflow(size * DEMAND, error), None, prices)
    assert (made.low <= made.level).all() and (made.level <= made.high).all()
    assert made.high.max() <= max(level, 4.5) + 1e-9
    if station is PUMPS:
        assert np.isin(made.flow, PUMPS.flows).all()
    else:
        assert made.flow.min() >= 30 and made.flow.max() <= 180
    if tank.hours_left(station.most - size * DEMAND) is None:
        assert made.shortfall is None
