"""Detection as readings arrive, beside the replay."""

from dataclasses import replace

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT, WEEK
from app.detection.alert import Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.detector import DetectorState
from app.detection.flow.reference import ReferenceForecast
from app.detection.late_readings import withdraw_false
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import minimum_night_flows
from app.detection.replay import replay
from app.metering.zone_data import Meter, MeterSeries
from tests.detection.zones import (
    NOON,
    START,
    TODAY,
    added,
    as_the_replay_begins,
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


METERS = [{}, {"stamp": "end"}, {"offset": 2 * MINUTE}, {"step": HOUR}]


@pytest.mark.parametrize("meter", METERS, ids=str)
def test_live_equals_replay_however_the_readings_are_bunched(meter):
    data, end = eventful(**meter), TODAY + 3 * DAY - 1
    pauses = np.random.default_rng(0).choice([SLOT, SLOT, 7 * MINUTE, HOUR, 3 * HOUR], 150)
    moments = START + np.cumsum([0, *pauses])
    state = live(data, [*moments[moments < end], end], as_the_replay_begins())
    assert facts(state.alerts) == facts(replayed(data, 3))
    kinds = {"high_flow", "low_flow", "level_shift", "meter_silent", "meter_stuck"}
    assert {alert.kind for alert in state.alerts} == kinds


# When each reading arrives, from its time.
ARRIVALS = {
    "on time": lambda times, rng: times,
    "daily": lambda times, rng: times + (rng.integers(DAY) - times) % DAY,
    "late": lambda times, rng: times + rng.integers(HOUR, 2 * DAY),
    "shuffled": lambda times, rng: times + rng.integers(0, HOUR, len(times)),
    "backfilled": lambda times, rng: times + DAY * (times // (5 * HOUR) % 3 == rng.integers(3)),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("manner", ARRIVALS)
def test_live_agrees_with_the_replay_however_the_readings_arrive(manner, seed):
    rng = np.random.default_rng([seed, list(ARRIVALS).index(manner)])
    on_change, end = manner != "late" and seed == 0, TODAY + 4 * DAY
    data = zone(days=4, **({"on_change": True} if on_change else rng.choice(METERS)))
    for day in range(3):
        start = START + day * DAY + int(rng.integers(16 * HOUR))
        length, size = rng.choice([3 * HOUR, 8 * HOUR, 30 * HOUR]), rng.choice([-30, 30, 60])
        data = added(data, start, start + length, size)
    if on_change:
        data = changed(data, 0, end, lambda values: np.round(values / 4) * 4)
        data = only(data, lambda _: np.diff(data.meter_series[0].values, prepend=0) != 0)
    times = data.meter_series[0].times
    arrivals, state = (
        np.where(times < START, 0, ARRIVALS[manner](times, rng)),
        as_the_replay_begins(),
    )
    for now in np.sort(rng.integers(START, end, 24)).tolist():
        detect_at(state, only(data, lambda _, now=now: arrivals <= now), now)
    detect_at(state, data, end - 1)

    replay = [alert for alert in replayed(data, 4) if not alert.meter]
    assert replay
    events = [alert for alert in state.alerts if not alert.meter]
    if manner in ("on time", "daily", "late") and not on_change:
        assert not any(alert.withdrawn for alert in events)
    assert facts(alert for alert in events if not alert.withdrawn) == facts(replay)


@pytest.mark.parametrize("value", [0, 300])
def test_a_meter_that_reports_one_change_and_stays_there_is_raised_within_minutes(value):
    data = changed(zone(on_change=True), NOON, NOON + SLOT, lambda _: value).between(0, NOON + 1)
    [alert] = live(data, [NOON, NOON + 6 * MINUTE, NOON + 12 * MINUTE]).alerts
    assert (alert.began, alert.sign) == (NOON, np.sign(value - 100))


# Up to when a meter's changes have come, at any time.
LATENESS = {
    "daily": (lambda now: now - (now - START) % DAY, 3 * HOUR),
    "every four hours": (lambda now: now - (now - START) % (4 * HOUR), HOUR),
    "two hours late": (lambda now: now - 2 * HOUR, HOUR),
}


@pytest.mark.parametrize("manner", LATENESS)
def test_changes_that_come_late_raise_no_false_flow_alert_and_hide_no_true_one(manner):
    (delivered, pause), state = LATENESS[manner], as_the_replay_begins()
    lost, end = START + 3 * DAY - 3 * HOUR, START + 3 * DAY + 3 * HOUR
    data = added(zone(days=4, on_change=True), START + 2 * DAY, START + 2 * DAY + 1, 90)  # a spike
    data = changed(data, lost, end, np.zeros_like).between(0, lost + 1)
    for now in range(START, end, pause):
        detect_at(state, data.between(0, delivered(now) + 1), now)
    assert [(a.kind, a.began) for a in state.alerts if not a.meter] == [("low_flow", lost)]


def with_on_change_meter(data, kind):
    """The same demand, of which a meter that reports on change measures a part."""
    [inlet] = data.meter_series
    hours = inlet.times % DAY // HOUR
    part = {
        "second inlet": np.round(inlet.values / 4) * 2,
        "pump on a clock": -40.0 * ((hours >= 10) & (hours < 14) | (hours >= 20)),
        "pump at no set hour": -40.0 * (np.sin(inlet.times / (1.37 * HOUR)) > 0),
    }[kind]
    moves = np.diff(part, prepend=np.nan) != 0
    other = MeterSeries(Meter("other", "m3/h", on_change=True), inlet.times[moves], part[moves])
    return replace(data, meter_series=(replace(inlet, values=inlet.values - part), other))


def delivered(data, arrivals, now):
    inlet, other = data.meter_series
    rows = arrivals <= now
    other = replace(other, times=other.times[rows], values=other.values[rows])
    return replace(data, meter_series=(inlet, other))


def with_outage(times, rng):
    """On time but for some hours, whose readings come half an hour after the link is back."""
    start = START + rng.integers(3 * HOUR, 12 * HOUR)
    back = np.min(times[times > start + rng.integers(2 * HOUR, 5 * HOUR)])
    return np.where((times > start) & (times < back), back + HOUR // 2, times)


DELAYS = {
    "daily": ARRIVALS["daily"],
    "every four hours": lambda times, rng: times + (rng.integers(DAY) - times) % (4 * HOUR),
    "hours late": lambda times, rng: times + rng.integers(HOUR, 5 * HOUR),
    "an outage": with_outage,
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("kind", "manner"),
    [(kind, manner) for kind in ("second inlet", "pump on a clock") for manner in DELAYS]
    + [("pump at no set hour", manner) for manner in DELAYS if manner != "an outage"],
)
def test_from_its_first_late_delivery_a_meter_decides_nothing_that_the_replay_does_not(
    kind, manner, seed
):
    rng = np.random.default_rng([seed, len(kind), len(manner)])
    start, end = START + int(rng.integers(DAY)), TODAY + 2 * DAY
    data = added(zone(), start, start + 4 * HOUR, rng.choice([-30, 30, 60]))
    data, state = with_on_change_meter(data, kind), as_the_replay_begins()
    times, replay = data.meter_series[1].times, replayed(data)
    arrivals = np.where(times < START, 0, DELAYS[manner](times, rng))
    rounds = np.arange(START, start + 6 * HOUR, HOUR)
    for now in np.union1d(rounds, times[arrivals == times][:20]).tolist():
        for alert in detect_at(state, delivered(data, arrivals, now), now):
            if not alert.meter:
                [real] = [one for one in replay if one.is_same_event(alert)]
                assert not alert.withdrawn
                assert alert.ended in (None, real.ended)
    detect_at(state, data, end - 1)
    assert facts(alert for alert in state.alerts if not alert.meter) == facts(replay)


@pytest.mark.parametrize("kind", ["second inlet", "pump on a clock", "pump at no set hour"])
def test_a_punctual_meter_that_reports_on_change_delays_no_burst(kind):
    start = NOON + 3 * HOUR
    data = with_on_change_meter(added(zone(), start, start + DAY, 30), kind)
    last_change = data.meter_series[1].between(0, start).times[-1]
    [alert] = live(data, [last_change - SLOT, last_change, start + 3 * SLOT]).alerts
    assert (alert.began, alert.raised) == (start, start + 2 * SLOT)


def test_a_burst_that_a_meter_with_only_a_history_could_not_explain_does_not_wait_for_it():
    start = NOON + HOUR
    data = with_on_change_meter(added(zone(), start, start + DAY, 200), "pump on a clock")
    [alert] = live(data, [NOON, start + 3 * SLOT]).alerts
    assert (alert.began, alert.raised) == (start, start + 2 * SLOT)


def test_one_late_delivery_is_no_habit():
    data = changed(zone(on_change=True), NOON, NOON + SLOT, np.zeros_like).between(0, NOON + 1)
    state = live(data, [START, NOON - SLOT, NOON, NOON + 12 * MINUTE])
    assert [alert.kind for alert in state.alerts] == ["low_flow"]


def test_a_leak_that_came_with_the_history_is_raised_as_the_replay_raises_it():
    now = NOON + 5 * DAY
    data = added(zone(days=6), NOON, now + DAY, 25)
    state = live(data.between(0, now - 6 * DAY), [now - MINUTE])
    [alert], [replay] = detect_at(state, data, now), replayed(data, 6)
    assert (alert.kind, alert.began, alert.raised) == ("level_shift", replay.began, replay.raised)


def test_a_file_that_is_always_days_late_is_checked():
    data, state = added(zone(days=3), NOON + DAY, NOON + DAY + HOUR, 40), DetectorState()
    for day in range(TODAY, TODAY + 3 * DAY, DAY):
        detect_at(state, data.between(0, day), day + 2 * DAY)
    assert [a.began for a in state.alerts if a.kind == "high_flow"] == [NOON + DAY]


def test_a_level_shift_of_an_earlier_release_gets_its_whole_volume_and_can_end():
    repair, turned = NOON + 3 * DAY, NOON + DAY - SLOT
    data = added(zone(days=4), NOON, repair, 40)
    # It stood beside the high flow that it had been, and knew only its first day.
    first_day = {"size": 40, "volume": 960, "first_size": 40, "raised_size": 40}
    burst = Alert("high_flow", NOON, NOON + SLOT, turned, id=1, **first_day)
    shift = Alert("level_shift", NOON, turned, shifted=turned, id=2, **first_day)
    state = DetectorState(START, repair - HOUR, alerts=[burst, shift])
    assert detect_at(state, data, repair - SLOT) == [burst, shift]
    assert (shift.ended, shift.volume) == (None, pytest.approx(3 * 960, rel=0.15))
    assert detect_at(state, data, repair + 2 * HOUR) == [burst, shift]
    assert repair < shift.ended


@pytest.mark.parametrize("hours", [1, 5])  # it stands, or has ended
@pytest.mark.parametrize("remedy", ["corrected", "deleted"])
def test_an_alert_is_withdrawn_with_its_readings_and_comes_back_with_them(remedy, hours):
    wrong, now = added(zone(), NOON, NOON + 2 * HOUR, 40), NOON + hours * HOUR
    state = live(wrong, [START, now])
    state.alerts[0].id = 7
    right = zone() if remedy == "corrected" else zone().between(0, NOON)
    [alert] = [a for a in detect_at(state, right, now + 1) if not a.meter]
    assert (alert.id, alert.withdrawn, alert.stands, alert.volume) == (7, True, False, None)
    [alert] = of_kind(detect_at(state, wrong, now + 2), "high_flow")
    assert (alert.began, alert.stands) == (NOON, hours == 1)


def test_a_real_event_is_not_withdrawn_because_the_checks_now_pass_it_over(monkeypatch):
    data = added(zone(), NOON, NOON + 5 * HOUR, 40)
    state = live(data, [START, NOON + HOUR])
    monkeypatch.setattr("tests.detection.zones.CONFIG", DetectionConfig(thresholds=(99,) * 5))
    [alert] = detect_at(state, added(data, START, START + SLOT, 1), NOON + 2 * HOUR)
    assert (alert.began, alert.stands) == (NOON, True)


@pytest.mark.parametrize("leak", [0, 8])
def test_a_night_flow_that_is_not_found_again_is_withdrawn_only_if_its_night_is_back(leak):
    dawn = TODAY + 4 * HOUR - SLOT  # six o'clock in Rome
    measured = MeasuredFlow.of(added(zone(), 0, NOON, leak), TODAY - DAY, NOON)
    [normal] = minimum_night_flows(measured.start, measured.flow - leak, [TODAY - 2 * HOUR])
    alert = Alert("night_flow", TODAY - 3 * DAY, dawn, size=8, normal=normal)
    withdraw_false([alert], [], {}, measured, NOON)
    assert alert.withdrawn == (not leak)


@pytest.mark.parametrize(("exclusion_id", "count"), [(None, 2), (1, 3)])
def test_bursts_that_an_operator_has_marked_make_no_habit(exclusion_id, count):
    data, state = zone(days=3), as_the_replay_begins()
    for start in range(NOON, NOON + 3 * DAY, DAY):
        data = added(data, start, start + HOUR, 40)
        detect_at(state, data, start + 3 * HOUR)[-1].exclusion_id = exclusion_id
    assert len(state.alerts) == count


def test_a_corrected_value_is_checked_again():
    data = zone()
    state = live(data, [START, NOON + 5 * HOUR])
    [alert] = detect_at(state, added(data, NOON, NOON + HOUR, 40), NOON + 5 * HOUR)
    assert (alert.began, alert.ended) == (NOON, NOON + HOUR + 2 * SLOT)


@pytest.mark.parametrize("hours", [7.2, 16.5, 36.2, 61])
def test_later_readings_change_no_earlier_alert(hours):
    data, cut = eventful(), TODAY + int(hours * HOUR)
    noise = np.random.default_rng(0).uniform(0, 400, len(data.meter_series[0].values))

    def known(data):
        alerts = [
            alert
            for alert in replay(data, START, TODAY + 3 * DAY, DetectionConfig()).alerts
            if alert.raised < cut
        ]
        return [
            (a.sign, a.began, a.raised, (a.ended or cut) < cut and (a.ended, a.size))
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
    state = live(data.between(0, START + 1), [START, NOON + 4 * HOUR], as_the_replay_begins())
    silence, burst = detect_at(state, data, NOON + 5 * HOUR)
    assert (silence.kind, silence.ended) == ("meter_silent", NOON + 5 * HOUR)
    assert facts([burst]) == facts(replayed(data))


@pytest.mark.parametrize("burst_hours", [1, 6])
def test_a_gap_that_is_filled_in_afterwards_gives_the_same_one_alert(burst_hours):
    data = added(zone(), NOON, NOON + burst_hours * HOUR, 40)
    with_gap = without(data, NOON - HOUR, NOON + 2 * HOUR)
    state = live(with_gap, range(START, NOON + 3 * HOUR, HOUR // 2), as_the_replay_begins())
    for now in (NOON + 3 * HOUR, NOON + 9 * HOUR):
        detect_at(state, data, now)
    assert facts(a for a in state.alerts if a.kind != "meter_silent") == facts(replayed(data))


def test_late_readings_at_the_end_of_an_events_day_make_one_level_shift():
    data, end = added(zone(days=3, offset=MINUTE), NOON, NOON + 2 * DAY, 40), NOON + DAY
    state = live(without(data, end - 2 * HOUR, end), [NOON - HOUR, end + HOUR])
    detect_at(state, without(data, end - HOUR // 2, end), end + 2 * HOUR)
    detect_at(state, data, end + 3 * HOUR)
    assert [(a.kind, a.began, a.stands) for a in state.alerts if not a.meter] == [
        ("level_shift", NOON, True)
    ]


def test_readings_out_of_order_give_the_same_one_alert():
    data, state = added(zone(), NOON, NOON + 2 * HOUR, 40), as_the_replay_begins()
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
        assert (stored.made, stored.resolution) == (made.made, made.resolution)
        assert bool(stored.scale) == (day >= TODAY - WEEK)
        assert stored.expected.tolist() == made.expected.tolist()
        if made.scale:
            assert stored.surplus == made.surplus
            assert stored.scale.to_array().tolist() == made.scale.to_array().tolist()
