from dataclasses import replace

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.detection.detector import DetectorState
from app.metering.zone_data import Meter, MeterSeries
from tests.detection.zones import (
    NOON,
    START,
    TODAY,
    added,
    changed,
    detect_at,
    live,
    replayed,
    without,
    zone,
)


@pytest.mark.parametrize(("step", "timeout"), [(SLOT, 70 * MINUTE), (HOUR, 3 * HOUR)])
def test_a_silent_meter(step, timeout):
    [alert] = replayed(without(zone(step=step), NOON, NOON + 5 * HOUR))
    assert (alert.kind, alert.meter, alert.began) == ("meter_silent", "inlet", NOON - step)
    assert (alert.raised, alert.ended) == (alert.began + timeout, NOON + 5 * HOUR)


def test_the_grace_for_silence_is_configurable():
    [alert] = replayed(without(zone(), NOON, NOON + 5 * HOUR), silence_grace=3 * HOUR)
    assert alert.raised == alert.began + 2 * SLOT + 3 * HOUR


def test_bad_readings_are_silence_and_a_short_gap_is_not():
    data = changed(without(zone(), START, START + HOUR), NOON, NOON + 2 * HOUR, lambda _: np.nan)
    assert [(a.kind, a.ended) for a in replayed(data)] == [("meter_silent", NOON + 2 * HOUR)]


def test_a_meter_that_reports_on_change_may_rest_for_its_max_gap():
    data = zone(on_change=True, max_gap=3 * HOUR)
    data = without(without(data, START, START + 3 * HOUR), NOON, NOON + 5 * HOUR)
    [alert] = [alert for alert in replayed(data) if alert.kind == "meter_silent"]
    assert alert.raised == NOON - SLOT + 4 * HOUR


def test_a_file_every_night_is_silence_only_twice():
    data, state = zone(days=5), DetectorState()
    for now in range(TODAY, TODAY + 5 * DAY, 4 * HOUR):
        detect_at(state, without(data, now - now % DAY, TODAY + 5 * DAY), now)
    assert [(a.kind, a.stands) for a in state.alerts] == [("meter_silent", False)] * 2


def test_readings_that_always_come_late_are_one_silence():
    data = zone()
    state = live(data, [START])
    for now in range(START + 2 * HOUR, NOON, HOUR // 2):
        detect_at(state, data.between(0, now - 2 * HOUR + 1), now)
    assert [(a.kind, a.stands) for a in state.alerts] == [("meter_silent", True)]


def test_a_burst_that_pegs_its_meter_stands_beside_the_stuck_meter():
    flow, stuck = replayed(changed(zone(), NOON, NOON + 9 * HOUR, lambda _: 250))
    assert (stuck.kind, stuck.meter, stuck.began) == ("meter_stuck", "inlet", NOON)
    assert (stuck.raised, stuck.ended) == (NOON + 2 * HOUR + 25 * MINUTE, NOON + 9 * HOUR)
    assert (flow.kind, flow.ended) == ("high_flow", stuck.ended + 2 * SLOT)


@pytest.mark.parametrize("hour", [3, 6, 12, 20])
def test_a_meter_that_freezes_on_its_last_value_raises_no_flow_alert(hour):
    data, start = zone(), TODAY + DAY + hour * HOUR
    [value] = data.meter_series[0].between(start, start + 1).values
    alerts = replayed(changed(data, start, start + 3 * HOUR, lambda _: value))
    assert [alert.kind for alert in alerts] == ["meter_stuck"]


@pytest.mark.parametrize(("start", "value"), [(NOON, 60), (TODAY + DAY, 110)])
def test_the_flow_alert_of_a_meter_that_jumps_to_an_ordinary_value_is_withdrawn(start, value):
    flow, stuck = replayed(changed(zone(), start, start + 3 * HOUR, lambda _: value))
    assert (flow.withdrawn, flow.ended, flow.volume) == (True, stuck.raised, None)


def test_a_burst_stands_when_its_meter_sticks_later():
    data = added(zone(), TODAY + DAY, NOON + DAY, 40)
    flow, stuck = replayed(changed(data, TODAY + DAY + HOUR, NOON + DAY, lambda _: 80))
    assert (flow.withdrawn, stuck.kind) == (False, "meter_stuck")
    assert flow.ended > stuck.ended


@pytest.mark.parametrize(("readings", "kinds"), [(2, []), (24, ["meter_silent"])])
def test_an_error_code_is_no_burst(readings, kinds):
    data = changed(zone(), NOON, NOON + readings * SLOT, lambda _: 6553.5)
    assert [alert.kind for alert in replayed(data)] == kinds
    assert [a.kind for a in live(data, NOON + SLOT * np.arange(-1, 26, 2)).alerts] == kinds


def test_a_stuck_inlet_is_seen_inside_a_sum_and_a_fixed_draw_is_not():
    data = changed(zone(), NOON, NOON + 5 * HOUR, lambda _: 110)
    [other] = zone(seed=1).meter_series
    other = replace(other, meter=replace(other.meter, id="other"))
    export = replace(other, meter=replace(other.meter, id="export"), values=0 * other.values + 20)
    alerts = replayed(replace(data, meter_series=(*data.meter_series, other, export)))
    assert [alert.meter for alert in alerts if alert.kind == "meter_stuck"] == ["inlet"]


def beside(data, meter, values, coefficient):
    [inlet] = data.meter_series
    return replace(data, meter_series=(inlet, MeterSeries(meter, inlet.times, values, coefficient)))


def shared_with(data, other):
    """The same demand, of which another meter measures that much."""
    inlet = changed(data, 0, TODAY + 9 * DAY, lambda values: values - other)
    return beside(inlet, Meter("other", "m3/h"), other, 1)


@pytest.mark.parametrize("hour", [3, 6, 20])
@pytest.mark.parametrize("hours", [1.5, 3])
def test_an_inlet_that_freezes_inside_a_sum_raises_no_flow_alert(hour, hours):
    data = shared_with(zone(), 0.3 * zone(seed=1).meter_series[0].values)
    start = TODAY + DAY + hour * HOUR
    [value] = data.meter_series[0].between(start, start + 1).values
    alerts = replayed(changed(data, start, start + hours * HOUR, lambda _: value))
    assert [alert.kind for alert in alerts] == ["meter_stuck"] * (hours > 2)


def test_a_small_meter_that_sticks_as_a_large_burst_begins_does_not_withdraw_it():
    data = added(zone(), NOON, NOON + 5 * HOUR, 80)
    data = shared_with(data, data.meter_series[0].values - zone().meter_series[0].values / 10)
    burst, stuck = replayed(changed(data, NOON, NOON + 3 * HOUR, lambda _: 10))
    assert (burst.kind, burst.withdrawn, stuck.kind) == ("high_flow", False, "meter_stuck")


def test_a_fixed_draw_that_pauses_is_not_stuck_and_hides_no_burst():
    data = added(zone(), NOON + DAY, NOON + DAY + 2 * HOUR, 60)
    paused = (data.meter_series[0].times - NOON) // HOUR == 0
    [alert] = replayed(beside(data, Meter("export", "m3/h"), np.where(paused, 0, 5.0), -1))
    assert (alert.kind, alert.began) == ("high_flow", NOON + DAY)


def test_a_tank_that_fills_steadily_is_not_stuck():
    data = zone()
    times = data.meter_series[0].times
    rises = np.random.default_rng(0).normal(0, 0.002, len(times))
    rises[(times >= NOON) & (times < NOON + 5 * HOUR)] = 0.01
    assert replayed(beside(data, Meter("tank", "m", "level"), 3 + np.cumsum(rises), -20)) == []


@pytest.mark.parametrize(("hours", "stuck"), [(7, False), (10, True)])
def test_a_meter_that_reports_on_change_is_stuck_only_past_its_max_gap(hours, stuck):
    data = changed(zone(on_change=True, max_gap=8 * HOUR), NOON, NOON + hours * HOUR, lambda _: 55)
    assert any(alert.kind == "meter_stuck" for alert in replayed(data)) == stuck
