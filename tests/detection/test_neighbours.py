"""A zone beside others of its group."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from tests.detection.zones import (
    NOON,
    START,
    TODAY,
    added,
    as_the_replay_begins,
    changed,
    detect_at,
    facts,
    replayed,
    without,
    zone,
)

EVENING = TODAY + 19 * HOUR


def group(start, end, change, among=range(3)):
    """Three zones of unlike sizes, of which some have that change in their flow."""
    zones = [zone(seed=seed) for seed in range(3)]
    zones = [changed(z, start, end, change) if i in among else z for i, z in enumerate(zones)]
    sized = zip(zones, (1, 3, 0.4), strict=True)
    return [changed(one, 0, end + 9 * DAY, lambda flow, k=size: k * flow) for one, size in sized]


@pytest.mark.parametrize("length", [15 * MINUTE, 3 * HOUR], ids=["half time", "hot evening"])
def test_a_rise_that_the_neighbours_share_is_no_burst_but_one_on_top_of_it_is(length):
    own, *others = group(EVENING, EVENING + length, lambda flow: 1.3 * flow)
    assert [alert.began for alert in replayed(own)] == [EVENING]
    assert replayed(own, neighbours=others) == []
    [burst] = replayed(added(own, EVENING, EVENING + length, 40), neighbours=others)
    assert burst.began == EVENING


def test_a_burst_in_two_of_three_zones_and_a_loss_of_supply_to_all_are_raised():
    own, *others = group(NOON, NOON + HOUR, lambda flow: flow + 40, among=(0, 1))
    assert [a.raised for a in replayed(own, neighbours=others)] == [NOON + SLOT]
    own, *others = group(NOON, NOON + HOUR, np.zeros_like)
    assert [a.kind for a in replayed(own, neighbours=others)] == ["low_flow"]


def alike(seed):
    """Zones that all have one more error in common, which is larger than their own."""
    data = zone(seed=seed)
    times = data.meter_series[0].times
    noise = np.random.default_rng(9).normal(0, 1, len(times))
    return added(data, 0, times[-1] + 1, np.convolve(noise, np.ones(24), "same") * 2)


def test_an_error_that_is_shared_hides_no_burst_live_or_in_the_replay():
    own, others = added(alike(0), NOON, NOON + 3 * HOUR, 20), [alike(1), alike(2)]
    assert replayed(own, 1) == []
    [burst] = replayed(own, 1, others)
    assert burst.began == pytest.approx(NOON, abs=HOUR // 2)
    state = as_the_replay_begins()
    for now in range(START, TODAY + DAY, 55 * MINUTE):
        detect_at(state, own, now, others)
    detect_at(state, own, TODAY + DAY - 1, others)
    assert facts(state.alerts) == facts([burst])


@pytest.mark.parametrize(
    "fault",
    [
        lambda data: changed(data, NOON, NOON + 5 * HOUR, np.zeros_like),
        lambda data: without(data, NOON, NOON + DAY),
    ],
    ids=["zero", "silent"],
)
def test_the_neighbours_faults_raise_nothing(fault):
    assert replayed(alike(0), neighbours=[fault(alike(1)), fault(alike(2))]) == []
