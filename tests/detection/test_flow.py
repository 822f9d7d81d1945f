from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.detection.alert import EVENT_KINDS, of_kind
from app.detection.replay import replay
from app.metering.zone_data import Meter, MeterSeries, ZoneData
from tests.detection.zones import (
    CONFIG,
    NOON,
    START,
    TODAY,
    added,
    changed,
    only,
    replayed,
    without,
    zone,
)
from tests.support import at


def test_an_ordinary_month_raises_little():
    assert len(replayed(zone(days=28), 28, sensitivity=1)) <= 3


@pytest.mark.parametrize(("size", "kind"), [(30, "high_flow"), (-30, "low_flow")])
@pytest.mark.parametrize("hour", [7.5, 12, 16.5, 22, 24])  # over the next forecast's origin and day
def test_an_event_is_one_alert_with_its_start_size_and_volume(size, kind, hour):
    start = TODAY + int(hour * HOUR)
    [alert] = replayed(added(zone(), start, start + 4 * HOUR, size))
    assert (alert.kind, alert.began, alert.raised) == (kind, start, start + SLOT)
    assert alert.ended - (start + 4 * HOUR) in (2 * SLOT, 3 * SLOT)
    assert alert.size == pytest.approx(size, rel=0.15)
    assert alert.volume == pytest.approx(4 * alert.size, rel=0.03)  # to a reading


@pytest.mark.parametrize("hour", [2, 13.5])
def test_a_burst_is_found_and_sized_in_a_zone_with_reverse_flow(hour):
    data, start = zone(), TODAY + DAY + int(hour * HOUR)
    for afternoon in range(TODAY - 28 * DAY + 13 * HOUR, TODAY + 2 * DAY, DAY):
        data = added(data, afternoon, afternoon + 3 * HOUR, -550)
    data = added(data, start, start + 2 * HOUR, 30)
    [alert] = replay(data, START, TODAY + 2 * DAY, CONFIG).alerts
    assert (alert.kind, alert.began) == ("high_flow", start)
    assert alert.volume == pytest.approx(2 * 30, rel=0.2)


def test_a_long_burst_is_not_learned_while_it_stands():
    [alert] = replayed(added(zone(days=4), NOON, NOON + 22 * HOUR, 30), 4)
    assert 2 * SLOT <= alert.ended - (NOON + 22 * HOUR) <= HOUR
    assert alert.volume == pytest.approx(22 * 30, rel=0.15)


def test_a_gross_burst_is_not_taken_for_a_fault_of_the_meter():
    [alert] = replayed(added(zone(), NOON, NOON + HOUR, 2000))
    assert (alert.kind, alert.raised) == ("high_flow", NOON + SLOT)
    assert alert.volume == pytest.approx(2000, rel=0.02)


def test_no_flow_at_all_is_low_flow():
    [alert] = replayed(changed(zone(), NOON, NOON + 5 * HOUR, np.zeros_like))
    assert (alert.kind, alert.began, alert.ended) == ("low_flow", NOON, NOON + 5 * HOUR + 2 * SLOT)


def test_a_burst_that_is_half_shut_off_still_stands():
    data = added(added(zone(), NOON, NOON + 6 * HOUR, 30), NOON, NOON + HOUR, 30)
    [alert] = replayed(data)
    assert alert.ended - (NOON + 6 * HOUR) in (2 * SLOT, 3 * SLOT)


def test_a_tank_that_fills_at_no_set_hour_soon_raises_nothing_but_a_larger_burst_does():
    data, hours = zone(days=16), np.random.default_rng(0).integers(7, 20, 15)
    for day, hour in enumerate(hours):
        start = TODAY + day * DAY + hour * HOUR
        data = added(data, start, start + HOUR, 40)
    burst = NOON + 15 * DAY
    alerts = replayed(added(data, burst, burst + HOUR, 150), 16)
    assert alerts[0].began == TODAY + hours[0] * HOUR
    assert [alert.began for alert in alerts if alert.began > TODAY + 12 * DAY] == [burst]


def test_two_bursts_are_two_alerts():
    data = added(added(zone(), NOON, NOON + HOUR, 40), NOON + 2 * HOUR, NOON + 3 * HOUR, 40)
    assert [alert.began for alert in replayed(data)] == [NOON, NOON + 2 * HOUR]


@pytest.mark.parametrize("offset", [0, 2 * MINUTE])
@pytest.mark.parametrize("step", [SLOT, HOUR])
def test_one_wild_reading_raises_nothing_and_ends_nothing(step, offset):
    data = added(zone(days=3, step=step, offset=offset), NOON + DAY, NOON + DAY + 10 * HOUR, 40)
    for hour, value in {7: 1e30, 11: 0, 15: 900, 23: -500, 41: 0}.items():
        time = TODAY + hour * HOUR
        data = changed(data, time, time + step, lambda _, value=value: value)
    [alert] = replayed(data, 3)
    assert alert.began == pytest.approx(NOON + DAY, abs=step)
    assert alert.ended >= NOON + DAY + 10 * HOUR


def test_sensitivity_decides_on_a_small_burst():
    data = added(zone(), NOON, NOON + 2 * HOUR, 9)
    assert replayed(data, 1, sensitivity=0.25) == []
    assert NOON in [alert.began for alert in replayed(data, 1, sensitivity=2)]


def test_a_configuration_changes_what_is_raised_and_when_it_ends():
    data = added(zone(), NOON, NOON + 2 * HOUR, 30)
    [usual] = replayed(data)
    assert replayed(data, thresholds=(50,) * 5) == []
    [cautious] = replayed(data, recovery_log_odds=600)
    assert (cautious.began, cautious.raised) == (usual.began, usual.raised)
    assert (cautious.ended or np.inf) > usual.ended


@pytest.mark.parametrize("size", [25, -25])
def test_after_a_day_it_is_a_level_shift_that_keeps_its_whole_volume(size):
    [shift] = replayed(added(zone(days=18), NOON, NOON + 18 * DAY, size), 18)
    assert (shift.kind, shift.began, shift.raised) == ("level_shift", NOON, NOON + SLOT)
    assert (shift.shifted, shift.ended) == (NOON + DAY - SLOT, None)
    assert shift.size == pytest.approx(size, rel=0.15)
    assert shift.volume == pytest.approx(17.5 * 24 * shift.size)


@pytest.mark.parametrize("event", [lambda flow: flow + 40, np.zeros_like], ids=["burst", "zero"])
@pytest.mark.parametrize("sequel", [lambda flow: flow + 40, np.zeros_like], ids=["burst", "zero"])
def test_a_level_shift_ends_when_the_flow_is_back_and_hides_nothing_after_it(event, sequel):
    repair, night = NOON + 2 * DAY, TODAY + 3 * DAY + HOUR
    data = changed(changed(zone(days=5), NOON, repair, event), night, night + 2 * HOUR, sequel)
    shift, following = replayed(data, 5)
    assert (shift.kind, shift.began, shift.accepted) == ("level_shift", NOON, False)
    assert repair < shift.ended <= repair + HOUR
    assert shift.volume == pytest.approx(48 * (event(np.array(100)) - 100), rel=0.15)
    assert (following.began, following.raised) == (night, night + SLOT)
    assert following.ended <= night + 3 * HOUR


@pytest.mark.parametrize(("change", "kind"), [(25, "high_flow"), (-100, "low_flow")])
def test_an_event_on_top_of_a_shift_is_raised_and_leaves_it_standing(change, kind):
    data, start = added(zone(days=4), NOON, NOON + 4 * DAY, 25), NOON + DAY + 5 * HOUR
    shift, event = replayed(added(data, start, start + HOUR, change), 4)
    assert (event.kind, event.began, event.stands, shift.stands) == (kind, start, False, True)
    assert shift.size == pytest.approx(25, rel=0.15)


def test_a_shift_that_is_half_repaired_stands_and_is_no_low_flow():
    data = added(added(zone(days=4), NOON, NOON + 4 * DAY, 30), NOON, NOON + 2 * DAY, 40)
    [shift] = replayed(data, 4)
    assert shift.stands
    assert shift.present_size == pytest.approx(30, rel=0.25)


def test_most_of_a_gross_shift_can_be_repaired_and_the_rest_stands():
    data = added(added(zone(days=4), NOON, NOON + 4 * DAY, 22), NOON, NOON + 2 * DAY, 180)
    [shift] = replayed(data, 4)
    assert (shift.stands, shift.present_size) == (True, pytest.approx(22, rel=0.25))


@pytest.mark.parametrize("hours", [4, 24])
def test_a_burst_after_a_partial_repair_is_raised(hours):
    repair = NOON + 2 * DAY
    start, end = repair + hours * HOUR, repair + (hours + 4) * HOUR
    data = added(added(zone(days=4), NOON, NOON + 4 * DAY, 30), NOON, repair, 40)
    shift, burst = replayed(added(data, start, end, 30), 4)
    assert (shift.stands, burst.kind, burst.began) == (True, "high_flow", start)
    assert end < burst.ended <= end + 6 * HOUR  # the shift's baseline is days old
    assert burst.first_size == pytest.approx(30, rel=0.2)


def with_low_shift(days):
    return added(zone(days=days), NOON, NOON + days * DAY, -40)


@pytest.mark.parametrize("size", [15, 25])  # under half way back, and over it
@pytest.mark.parametrize("hours", [4, 48])
@pytest.mark.parametrize("hour", [0, 13])
def test_a_rise_that_stays_under_the_level_before_a_low_shift_is_the_same_alert(size, hours, hour):
    start = NOON + 2 * DAY + hour * HOUR
    [unrepaired] = replayed(with_low_shift(5), 4.5)
    [shift] = replayed(added(with_low_shift(5), start, start + hours * HOUR, size), 4.5)
    made_up = size if hours == 48 else 0
    assert (shift.kind, shift.stands) == ("level_shift", True)
    assert shift.present_size == pytest.approx(unrepaired.present_size + made_up)
    assert shift.volume > unrepaired.volume


@pytest.mark.parametrize("repaired", [0, 22])
@pytest.mark.parametrize("hour", [0, 13])
def test_a_burst_past_the_level_before_a_low_shift_is_raised_and_is_no_repair(repaired, hour):
    start = NOON + 2 * DAY + hour * HOUR
    data = added(with_low_shift(4), start - 5 * HOUR, NOON + 4 * DAY, repaired)
    shift, burst = replayed(added(data, start, start + 4 * HOUR, 70 - repaired), 4)
    assert (shift.kind, shift.stands, burst.kind) == ("level_shift", True, "high_flow")
    assert start < burst.raised <= start + HOUR
    assert start + 4 * HOUR < burst.ended <= start + 7 * HOUR


def test_a_repair_that_overshoots_is_raised_and_both_end_at_the_old_level():
    repair = NOON + 2 * DAY
    data = added(added(zone(days=4), NOON, repair, -40), repair, repair + 3 * HOUR, 30)
    shift, burst = replayed(data, 4)
    assert repair + 3 * HOUR < shift.ended <= repair + 9 * HOUR
    assert repair + 3 * HOUR < burst.ended <= shift.ended


@pytest.mark.parametrize("hours", [6, 30])
def test_a_low_shift_that_is_repaired_in_two_steps_is_one_alert(hours):
    first, second = NOON + 2 * DAY, NOON + 2 * DAY + hours * HOUR
    data = added(with_low_shift(6), first, second + 4 * DAY, 22)
    [shift] = replayed(added(data, second, second + 4 * DAY, 18), 6)
    assert second < shift.ended <= second + 8 * HOUR


def test_a_supply_that_is_partly_restored_is_no_burst_and_is_not_back_at_night():
    restored = NOON + 2 * DAY
    data = changed(zone(days=4), NOON, restored, np.zeros_like)
    [shift] = replayed(changed(data, restored, restored + 2 * DAY, lambda flow: 0.7 * flow), 4)
    assert shift.stands
    assert -35 < shift.present_size < -10


@pytest.mark.parametrize(("size", "hours"), [(40, 1), (25, 3), (-30, 2)])
def test_a_new_daily_draw_is_raised_twice_and_hides_no_burst(size, hours):
    data, burst = zone(days=17), NOON + 3 * DAY
    for day in range(17):
        start = NOON + day * DAY + day % 3 * 10 * MINUTE
        data = added(data, start, start + hours * HOUR, size)
    alerts = replayed(added(data, burst, burst + HOUR, 70), 17)
    assert [(alert.began - TODAY) // DAY for alert in alerts] == [0, 1, 3]


def test_events_that_only_overlap_in_their_hours_make_no_habit():
    data = added(
        added(zone(days=3), NOON - 3 * HOUR, NOON + 3 * HOUR, 40), NOON + DAY, NOON + DAY + HOUR, 40
    )
    assert len(replayed(added(data, NOON + 2 * DAY, NOON + 2 * DAY + HOUR, 40), 3)) == 3


def test_a_fall_to_the_level_of_the_last_weeks_is_no_low_flow_and_a_loss_of_supply_is():
    data = changed(zone(), TODAY - 6 * DAY, NOON, lambda flow: 1.4 * flow)
    assert replayed(data, 1) == []
    [alert] = replayed(changed(data, NOON, NOON + HOUR, np.zeros_like), 1)
    assert (alert.kind, alert.raised) == ("low_flow", NOON + SLOT)


def test_size_duration_and_volume_agree_in_a_measured_zone(measured):
    """L-Town's area C, where the recovery test once took hours over a short event."""
    flows, levels = (
        pd.read_csv(measured / "ltown" / name, sep=";", decimal=",", index_col=0, parse_dates=True)
        for name in ("flows.csv", "levels.csv")
    )
    times = flows.index.as_unit("ms").asi8
    pump = MeterSeries(Meter("pump", "m3/h"), times, flows["PUMP_1"].to_numpy())
    tank = MeterSeries(Meter("tank", "m", "level"), times, levels.iloc[:, 0].to_numpy(), -201)
    data, sensitive = ZoneData((pump, tank), Calendar("UTC")), replace(CONFIG, sensitivity=2)
    alerts = replay(data, at("2019-10-01"), at("2019-10-10"), sensitive).alerts
    events = [a for a in of_kind(alerts, *EVENT_KINDS) if a.ended]
    assert events
    for event in events:
        assert abs(event.volume / event.size * HOUR - (event.ended - event.began)) < 3 * SLOT


def test_a_burst_that_began_in_a_gap_is_raised_when_readings_resume():
    data = without(added(zone(), NOON, NOON + 5 * HOUR, 40), NOON - HOUR // 2, NOON + HOUR // 2)
    [alert] = replayed(data)
    assert (alert.began, alert.raised) == (NOON + HOUR // 2, NOON + HOUR // 2 + SLOT)


def test_a_burst_whose_meter_falls_silent_stands_until_the_flow_is_seen_to_be_back():
    data = without(added(zone(days=3), NOON, NOON + DAY, 40), NOON + HOUR, NOON + 30 * HOUR)
    burst, silence = replayed(data, 3)
    assert (burst.kind, silence.kind) == ("high_flow", "meter_silent")
    assert NOON + 30 * HOUR < burst.ended <= NOON + 33 * HOUR  # its baseline is old by then


def test_a_meter_that_slows_its_step_is_checked_on():
    [fast], [slow] = zone().between(0, NOON).meter_series, zone(step=3 * SLOT).meter_series
    slow = slow.between(NOON, NOON + 2 * DAY)
    times, values = np.append(fast.times, slow.times), np.append(fast.values, slow.values)
    data = replace(zone(), meter_series=(replace(fast, times=times, values=values),))
    [alert] = replayed(added(data, NOON + 4 * HOUR, NOON + 6 * HOUR, 40))
    assert (alert.began, alert.raised) == (NOON + 4 * HOUR, NOON + 4 * HOUR + 3 * SLOT)


def test_a_moved_boundary_ends_what_stood_and_is_no_leak():
    moved, burst = TODAY + DAY, NOON + 4 * DAY
    data = added(added(zone(days=5), NOON, moved, 40), burst, burst + HOUR, 80)
    data = changed(data, moved, moved + 9 * DAY, lambda flow: 1.5 * flow)
    before, after = replayed(replace(data, boundary_changes=(moved,)), 5)
    assert (before.began, before.ended, after.began) == (NOON, moved, burst)


@pytest.mark.parametrize("step", [MINUTE, 15 * MINUTE, HOUR])
def test_any_step(step):
    [alert] = replayed(added(zone(step=step), NOON, NOON + 6 * HOUR, 40))
    assert (alert.kind, alert.began) == ("high_flow", NOON)
    assert alert.raised == NOON + max(step, 2 * SLOT - step)  # the second reading, or slot
    assert alert.volume == pytest.approx(240, rel=0.15)


def test_readings_stamped_at_their_end():
    data = added(zone(stamp="end"), NOON + SLOT, NOON + SLOT + HOUR, 40)
    [alert] = replayed(data)
    assert (alert.began, alert.raised) == (NOON, NOON + 2 * SLOT)


def test_a_totalizer():
    data = added(zone(), NOON, NOON + 2 * HOUR, 40)
    [series] = data.meter_series
    meter, totals = (
        replace(series.meter, unit="m3", kind="totalizer"),
        np.cumsum(series.values) / 12,
    )
    counter = replace(series, meter=meter, times=series.times + SLOT, values=totals)
    [alert] = replayed(replace(data, meter_series=(counter,)))
    assert (alert.began, alert.raised) == (NOON, NOON + 2 * SLOT)
    assert alert.volume == pytest.approx(80, rel=0.15)


def test_a_meter_that_reports_on_change():
    data = added(zone(on_change=True), NOON, NOON + 3 * HOUR, 40)
    data = changed(data, 0, TODAY + 2 * DAY, lambda values: np.round(values / 8) * 8)
    moves = np.diff(data.meter_series[0].values, prepend=0) != 0
    [alert] = replayed(only(data, lambda _: moves))
    assert (alert.kind, alert.began) == ("high_flow", NOON)
    assert alert.raised <= NOON + 3 * SLOT
    assert alert.volume == pytest.approx(120, rel=0.15)


@pytest.mark.parametrize("change", ["2026-03-29T01:00", "2025-10-26T01:00"])
def test_a_burst_across_a_clock_change_is_the_only_alert_and_keeps_its_volume(change):
    today = at(change) - HOUR - DAY
    data = added(zone(today=today, days=4), at(change) - 2 * HOUR, at(change) + 2 * HOUR, 30)
    [alert] = replay(data, today, today + 4 * DAY, CONFIG).alerts
    assert alert.began == at(change) - 2 * HOUR
    assert alert.volume == pytest.approx(120, rel=0.15)


def test_a_zone_of_four_days_gets_alerts_and_one_of_a_day_does_not():
    data = added(zone(), NOON, NOON + 2 * HOUR, 60)
    assert NOON in [alert.began for alert in replayed(without(data, 0, TODAY - 4 * DAY), 1)]
    assert replayed(without(data, 0, TODAY - DAY), 1) == []


def test_a_replay_says_how_much_it_could_check():
    data = without(without(zone(days=6), 0, TODAY), NOON + 5 * DAY, NOON + 5 * DAY + 6 * HOUR)
    assert replay(data, TODAY - 9 * DAY, TODAY + 6 * DAY, CONFIG).checked == 3 * DAY - 6 * HOUR
