import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT
from app.core.units import to_m3h
from app.metering.condensing import condensed
from app.metering.resampling import flow_and_step, meter_flow
from app.metering.zone_data import Meter, MeterSeries

START = 20_000 * DAY
UNITS = {"flow": "m3/h", "volume": "m3", "totalizer": "m3", "level": "m"}
flows = st.lists(st.floats(-1000, 1000), min_size=3, max_size=40).map(np.array)
seeds = st.integers(0, 2**32 - 1)


def series(minutes, values, kind="flow", unit=None, **settings):
    times = START + np.round(np.asarray(minutes) * MINUTE).astype(np.int64)
    return MeterSeries(
        Meter("m", unit or UNITS[kind], kind, **settings), times, np.array(values, float)
    )


def slots(readings, count):
    return meter_flow(readings, START, START + count * SLOT)


def check(readings, expected):
    assert_allclose(slots(readings, len(expected)), expected, atol=1e-6)


def test_a_slot_is_the_time_weighted_mean():
    check(series([0, 1, 5], [10, 20, 30], max_gap=SLOT), [18, 30, nan])


def test_a_reading_stands_for_the_time_on_its_stamps_side():
    check(series([5, 10, 15], [1, 2, 3]), [nan, 1, 2, 3, nan])
    check(series([5, 10, 15], [1, 2, 3], stamp="end"), [1, 2, 3, nan, nan])


def test_before_a_gap_a_reading_stands_for_one_step():
    check(series([0, 5, 10, 25, 30], [1, 2, 3, 4, 5]), [1, 2, 3, nan, nan, 4, 5])
    check(series([5, 10, 25, 30], [1, 2, 3, 4], stamp="end"), [1, 2, nan, nan, 3, 4])


def test_max_gap_bridges_silences_up_to_its_length():
    readings = series([0, 5, 10, 20, 25, 40], [1, 2, 3, 4, 5, 6], max_gap=10 * MINUTE)
    check(readings, [1, 2, 3, 3, 4, 5, nan, nan, 6])


def test_an_unusable_reading_ends_the_one_before():
    check(series([0, 5, 10], [1, nan, 3], max_gap=HOUR), [1, nan, 3])
    check(series([0, 10, 20], [1, nan, 3], on_change=True), [1, 1, nan, nan, 3])


def test_none_or_one_reading():
    check(series([], []), [nan, nan])
    check(series([0], [7]), [7, nan])
    check(series([5], [7], stamp="end"), [7, nan])
    for kind in ("volume", "totalizer", "level"):
        check(series([0], [7], kind), [nan, nan])


def test_readings_days_apart_do_not_fill_the_days():
    assert np.isfinite(slots(series([0, 1440, 2880], [1, 2, 3]), 900)).sum() == 36


def test_the_newest_reading_counts_for_its_slot_at_once():
    check(series(np.arange(31) / 6, [1] * 30 + [9]), [1, 9, nan])


def test_a_late_reading_does_not_make_the_next_slot_known():
    check(series([0.05, 5.05, 10.05], [4, 4, 4]), [4, 4, 4, nan])


def test_hourly_history_then_live_readings_then_a_gap():
    minutes = np.r_[0:1200:60, 1200:1300:5, 1330:1400:5]
    flow, step = flow_and_step(series(minutes, minutes), START, START + 1410 * MINUTE)
    expected = np.r_[np.repeat(np.r_[0:1200:60], 12), 1200:1300:5, [nan] * 6, 1330:1400:5, nan, nan]
    assert_allclose(flow, expected)
    assert step.tolist() == [HOUR] * 240 + [SLOT] * 42


def test_a_meter_that_speeds_up_is_followed_within_two_readings():
    assert np.isfinite(slots(series(np.r_[0:1201:60, 1205, 1210], np.ones(23)), 300)).sum() == 243


def test_volumes_keep_their_step_when_many_are_lost():
    kept = np.flatnonzero(np.tile([1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0], 20))
    flow = slots(series(5 * kept, np.ones(len(kept)), "volume"), 220)
    assert np.flatnonzero(np.isfinite(flow)).tolist() == kept.tolist()
    assert_allclose(flow[kept], 12)


def test_an_on_change_meter_holds_its_value_up_to_max_gap():
    readings = series([0, 0.1, 0.2, 30], [5, 5, 5, 8], on_change=True, max_gap=20 * MINUTE)
    check(readings, [5, 5, 5, 5, nan, nan, 8, 8, 8, 8, nan])
    assert np.isfinite(slots(series([0], [5], on_change=True), 400)).sum() == 288


def test_a_silent_on_change_totalizer_passes_nothing():
    check(series([0, 5, 6], [0, 1, 1.2], "totalizer", on_change=True), [12, 12, 0, 0])


def test_a_level_gives_its_rise_per_hour():
    check(series([0, 5, 10], [300, 310, 305], "level", "cm"), [1.2, -0.6, nan])


@pytest.mark.parametrize(
    ("totals", "volumes"),
    [
        ([99_975, 99_985, 99_995, 5, 15], [10, 10, 10, 10]),
        ([65_510, 65_520, 65_530, 4, 14], [10, 10, 10, 10]),
        ([2**32 - 15, 2**32 - 5, 5, 15], [10, 10, 10]),
        ([5000, 5010, 5020, 0, 10], [10, 10, nan, 10]),
        ([5000, 5010, 5020, 10, 20], [10, 10, 10, 10]),
        ([98_000, 98_010, 3, 13], [10, nan, 10]),
        ([5000, 5010, 700, 710], [10, nan, 10]),
        ([5000, 5010, 800_000, 800_010], [10, nan, 10]),
        ([5000, 5010, 0, 5030, 5040], [10, nan, nan, 10]),
        ([5000, 5010, nan, 5030, 5040], [10, nan, nan, 10]),
        ([5000, 5010, 5009, 5019], [10, nan, 10]),
        ([0, 10, *[10] * 8, 100, 110], [10, *[nan] * 9, 10]),
        ([0, 10, *[10] * 8, 20, 30], [10, *[0] * 8, 10, 10]),
    ],
    ids=[
        *("rollover", "16 bits", "32 bits", "reset", "daily reset", "reset near the top"),
        *("replaced by a lower", "replaced by a higher", "false zero", "unusable", "backwards"),
        *("frozen", "pump off"),
    ],
)
def test_a_totalizer_gives_no_negative_flow_and_no_spike(totals, volumes):
    check(series(5 * np.arange(len(totals)), totals, "totalizer"), 12 * np.array(volumes))


def test_an_absurd_value_spoils_only_its_own_slot():
    assert slots(series([0, 5, 10], [0.1, 1e308, 0.3]), 3)[[0, 2]].tolist() == [0.1, 0.3]


@given(seeds, st.sampled_from([7, 60, 300, 900, 3000]), st.sampled_from(["start", "end"]))
def test_volume_is_conserved_at_any_jittered_step(seed, seconds, stamp):
    random = np.random.default_rng(seed)
    count = 6 * 3600 // seconds
    minutes = (
        360 / count * (np.arange(count + 1) + np.r_[0, random.uniform(-1, 1, count - 1) / 12, 0])
    )
    volumes = random.uniform(1, 2, count + 1)
    passed = volumes[:-1] if stamp == "start" else volumes[1:]
    assert slots(series(minutes, volumes, "volume", stamp=stamp), 72).sum() / 12 == pytest.approx(
        passed.sum()
    )
    assert slots(series(minutes, volumes.cumsum(), "totalizer"), 72).sum() / 12 == pytest.approx(
        volumes[1:].sum()
    )


@given(flows, st.sampled_from([1, 2, 3, 12, 60, 180]), st.sampled_from(["L/s", "MGD", "cfs"]))
def test_the_same_flow_at_another_step_in_another_unit_gives_the_same_slots(hourly, parts, unit):
    values = np.repeat(hourly, parts) / to_m3h(unit)
    check(series(np.arange(len(values)) * 60 / parts, values, unit=unit), np.repeat(hourly, 12))


@given(flows, st.integers(0, 100), st.integers(0, 100))
def test_a_slot_does_not_depend_on_the_period_asked_for(values, first, count):
    readings = series(7 * np.arange(len(values)), values)
    part = meter_flow(readings, START + first * SLOT, START + (first + count) * SLOT)
    assert_allclose(part, slots(readings, 200)[first : first + count])


@given(
    seeds,
    st.sampled_from(list(UNITS)),
    st.sampled_from([{}, {"stamp": "end"}, {"max_gap": HOUR}, {"on_change": True}]),
    st.integers(20, 1500),
)
def test_condensing_chunks_keeps_every_slot(seed, kind, settings, size):
    random = np.random.default_rng(seed)
    seconds = random.choice([9, 10, 11, 1000, 9000], 1500, p=[0.3, 0.39, 0.3, 0.008, 0.002])
    values = random.uniform(1, 2, 1500)
    values = values.cumsum() if kind == "totalizer" else values
    values[random.integers(0, 1500, 5)] = nan
    whole = series(seconds.cumsum() * SECOND / MINUTE, values, kind, **settings)
    chunks = (
        MeterSeries(whole.meter, whole.times[at : at + size], whole.values[at : at + size])
        for at in range(0, 1501, size)
    )
    small, count = condensed(chunks), seconds.sum() // 300 + 24
    assert (small.meter, small.times[-1]) == (whole.meter, whole.times[-1])
    assert_allclose(slots(small, count), slots(whole, count), atol=1e-9)


def test_a_day_of_seconds_is_condensed_to_a_few_readings_a_slot():
    whole = series(np.arange(86_400) / 60, np.random.default_rng(0).uniform(1, 2, 86_400))
    small = condensed([whole])
    assert len(small.times) < 5 * 288
    for end in (START + 7 * HOUR, START + 24 * HOUR):
        assert_allclose(*(slots(each.between(START, end), 290) for each in (small, whole)))


def test_a_meter_that_is_silent_whenever_it_is_off_needs_no_declaration():
    def supplied(days):
        minutes = np.concatenate([1440 * day + np.arange(0, 365, 5) for day in range(days)])
        return slots(series(minutes, np.where(minutes % 1440 < 360, 111.0, 0)), 288)

    assert supplied(3).sum() / 12 == pytest.approx(666)
    assert np.isnan(supplied(2)[73:]).all()  # one silence may be a failure
