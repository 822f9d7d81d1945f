"""Detection as readings arrive, beside the replay."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.detection.config import DetectionConfig
from app.detection.detector import DetectorState, replay
from app.detection.reference import ReferenceForecast
from tests.detection.zones import (
    NOON,
    START,
    TODAY,
    added,
    changed,
    detect_at,
    facts,
    live,
    only,
    replayed,
    without,
    zone,
)


def eventful(**meter):
    data = added(zone(days=3, **meter), START + HOUR, START + 4 * HOUR, 25)
    data = changed(data, NOON + 2 * HOUR, NOON + 9 * HOUR, lambda _: 60)
    data = without(data, TODAY + DAY, TODAY + DAY + 4 * HOUR)
    return added(data, NOON + DAY, NOON + 3 * DAY, 30)


@pytest.mark.parametrize(
    "meter", [{}, {"stamp": "end"}, {"offset": 2 * MINUTE}, {"step": HOUR}], ids=str
)
def test_live_equals_replay_however_the_readings_are_bunched(meter):
    data, end = eventful(**meter), TODAY + 3 * DAY - 1
    pauses = np.random.default_rng(0).choice([SLOT, SLOT, 7 * MINUTE, HOUR, 3 * HOUR], 150)
    moments = START + np.cumsum([0, *pauses])
    state = live(data, [*moments[moments < end], end])
    assert facts(state.alerts) == facts(replayed(data, 3))
    kinds = {"high_flow", "low_flow", "level_shift", "meter_silent", "meter_stuck"}
    assert {alert.kind for alert in state.alerts} == kinds


@pytest.mark.parametrize("hours", [7.2, 16.5, 36.2, 61])
def test_later_readings_change_no_earlier_alert(hours):
    data, cut = eventful(), TODAY + int(hours * HOUR)
    noise = np.random.default_rng(0).uniform(0, 400, len(data.meter_series[0].values))

    def known(data):
        alerts = [
            alert
            for alert in replay(data, START, TODAY + 3 * DAY, DetectionConfig())
            if alert.raised < cut
        ]
        return [
            (a.kind, a.began, a.raised, (a.ended or cut) < cut and (a.ended, a.size))
            for a in alerts
        ]

    assert known(changed(data, cut, cut + 3 * DAY, lambda _: noise)) == known(data) != []


def test_the_volume_grows_while_it_stands():
    data, state = added(zone(), NOON, NOON + 5 * HOUR, 40), DetectorState()
    assert detect_at(state, data, NOON) == []
    for hours in (1, 3):
        [alert] = detect_at(state, data, NOON + hours * HOUR - SLOT)
        assert alert.stands
        assert alert.volume == pytest.approx(40 * hours, rel=0.15)


def test_history_raises_only_what_is_still_going_on():
    data = added(added(eventful(), NOON - 3 * DAY, NOON - 2 * DAY, 50), NOON, NOON + DAY, 40)
    [alert] = live(data, [NOON + HOUR]).alerts
    assert (alert.kind, alert.began, alert.stands) == ("high_flow", NOON, True)


@pytest.mark.parametrize("age", [3 * HOUR, 40 * DAY])
def test_an_export_that_ends_in_a_burst_raises_nothing(age):
    export = added(zone(), NOON - HOUR, NOON, 40).between(0, NOON)
    assert live(export, NOON + age + HOUR * np.arange(4)).alerts == []


def test_a_buffer_is_checked_when_it_comes():
    data = added(zone(), NOON, NOON + 2 * HOUR, 40)
    state = live(data.between(0, START + 1), [START, NOON + 4 * HOUR])
    silence, burst = detect_at(state, data, NOON + 5 * HOUR)
    assert (silence.kind, silence.ended) == ("meter_silent", NOON + 5 * HOUR)
    assert facts([burst]) == facts(replayed(data))


@pytest.mark.parametrize("burst_hours", [1, 6])
def test_a_gap_that_is_filled_in_afterwards_gives_the_same_one_alert(burst_hours):
    data = added(zone(), NOON, NOON + burst_hours * HOUR, 40)
    with_gap = without(data, NOON - HOUR, NOON + 2 * HOUR)
    state = live(with_gap, range(START, NOON + 3 * HOUR, HOUR // 2))
    for now in (NOON + 3 * HOUR, NOON + 9 * HOUR):
        detect_at(state, data, now)
    assert facts(a for a in state.alerts if a.kind != "meter_silent") == facts(replayed(data))


def test_late_readings_at_the_end_of_an_events_day_make_one_level_shift():
    data, end = added(zone(days=3, offset=MINUTE), NOON, NOON + 2 * DAY, 40), NOON + DAY
    state = live(without(data, end - 2 * HOUR, end), [NOON - HOUR, end + HOUR])
    assert [alert.began for alert in state.alerts if alert.kind == "high_flow"] == [NOON, end]
    detect_at(state, without(data, end - HOUR // 2, end), end + 2 * HOUR)
    detect_at(state, data, end + 3 * HOUR)
    assert [alert.began for alert in state.alerts if alert.kind == "high_flow"] == [NOON, end]
    assert [(a.kind, a.began) for a in state.alerts if a.stands] == [("level_shift", NOON)]


def test_late_readings_do_not_revive_what_a_stuck_meter_ended():
    data = changed(zone(), NOON, NOON + 9 * HOUR, lambda _: 55)
    state = live(without(data, NOON + HOUR, NOON + 90 * MINUTE), [START, NOON + 4 * HOUR])
    flow, stuck = sorted(detect_at(state, data, NOON + 5 * HOUR), key=lambda alert: alert.raised)
    assert (flow.kind, flow.ended, stuck.stands) == ("low_flow", stuck.raised, True)


def test_readings_out_of_order_give_the_same_one_alert():
    data, state = added(zone(), NOON, NOON + 2 * HOUR, 40), DetectorState()
    [series] = data.meter_series
    arrivals = series.times + np.random.default_rng(0).integers(0, 25 * MINUTE, len(series.times))
    for now in range(NOON - HOUR, NOON + 4 * HOUR, SLOT):
        detect_at(state, only(data, lambda _, now=now: arrivals <= now), now)
    assert facts(state.alerts) == facts(replayed(data))


def test_a_past_that_is_replaced_gets_a_new_forecast():
    data = zone()
    state = live(changed(data, 0, NOON, lambda values: values / 3.6), [NOON - HOUR])
    assert detect_at(state, data, NOON + HOUR) == []


def test_a_reference_forecast_survives_storage():
    for day, made in live(zone(), [NOON]).references.items():
        stored = ReferenceForecast.from_bytes(day, made.to_bytes())
        assert (stored.resolution, bool(stored.scale)) == (made.resolution, day == TODAY)
        assert stored.expected.tolist() == made.expected.tolist()
        if made.scale:
            assert stored.scale.to_array().tolist() == made.scale.to_array().tolist()
