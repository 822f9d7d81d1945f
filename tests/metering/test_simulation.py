import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.time import DAY, HOUR, SLOT, local_time
from app.metering.simulation import simulated_flow, with_faults

TIMES = np.arange(20_000 * DAY, 20_364 * DAY, SLOT)


@given(st.integers(0, 2**32), st.integers(0, 4000))
def test_a_feed_continues_its_history(seed, cut):
    def town(times):
        return with_faults(times, simulated_flow(times, timezone="Europe/Rome", seed=seed), seed)

    parts = np.hstack([town(TIMES[:cut]), town(TIMES[cut:4000])])
    np.testing.assert_allclose(parts, town(TIMES[:4000]), rtol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_town_wakes_by_its_own_clock_and_later_at_weekends(seed):
    flow = simulated_flow(TIMES, timezone="America/Denver", mean=40, seed=seed)
    local = local_time(TIMES, "America/Denver")
    hour, weekend = local % DAY // HOUR, (local // DAY + 3) % 7 >= 5
    assert flow.mean() == pytest.approx(40, rel=0.15)
    assert 0 < flow[hour == 3].max() < flow[(hour == 7) & ~weekend].min()
    assert flow[(hour == 7) & weekend].mean() < 0.8 * flow[(hour == 7) & ~weekend].mean()
    other = simulated_flow(TIMES, timezone="America/Denver", mean=40, seed=seed + 1)
    assert np.abs(flow - other).mean() > 1


def test_faults_are_few_and_of_each_kind():
    flow = simulated_flow(TIMES)
    times, values = with_faults(TIMES, flow, 0)
    assert 0.98 < len(times) / len(TIMES) < 1
    assert 0 < np.mean(values > 2 * flow.max()) < 0.002
    assert 0 < np.mean(np.diff(values) == 0) < 0.02
