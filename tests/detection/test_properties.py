import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.detection.alert import FLOW_KINDS
from tests.detection.zones import START, TODAY, changed, live, without, zone

FAULTS = [
    np.zeros_like,
    np.negative,
    lambda values: values * np.nan,
    lambda values: values * 1e25,
    lambda values: values + 40,
    lambda values: values * 0 + 70,
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_readings_alerts_make_sense(seed):
    rng = np.random.default_rng(seed)
    data = zone(
        days=3,
        step=int(rng.choice([SLOT, 7 * MINUTE, HOUR])),
        offset=int(rng.choice([0, 100_000])),
        stamp=rng.choice(["start", "end"]),
        on_change=rng.random() < 0.2,
    )
    for _ in range(6):
        length = int(SLOT * 8000 ** rng.random())
        start = int(rng.integers(TODAY - length, TODAY + 3 * DAY))
        if rng.random() < 0.3:
            data = without(data, start, start + length)
        else:
            data = changed(data, start, start + length, rng.choice(FAULTS))

    alerts = live(data, np.sort(rng.integers(START, TODAY + 3 * DAY, 20))).alerts
    for alert in alerts:
        assert alert.began <= alert.raised <= (alert.ended or alert.raised)
        if not (alert.meter or alert.withdrawn):
            assert np.isfinite([alert.size, alert.volume]).all()
    standing = ["flow" if a.kind in FLOW_KINDS else a.kind for a in alerts if a.stands]
    assert all(standing.count(kind) == 1 for kind in standing if kind != "level_shift")
