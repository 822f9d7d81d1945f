"""A meter raises alerts only between its dates."""

from dataclasses import replace

import numpy as np
import pytest

from app.core.time import ALWAYS, DAY, HOUR
from tests.detection.zones import TODAY, changed, replayed, zone

CHANGE = TODAY + DAY


def replaced(old_until=ALWAYS[1], new_from=ALWAYS[0], old_value=None):
    """The inlet is replaced at CHANGE. The arguments say what each meter sends."""
    data = zone()
    [inlet] = data.meter_series
    values = np.where(old_value and inlet.times >= CHANGE, old_value or 0, inlet.values)
    old = replace(inlet, values=values, period=(ALWAYS[0], CHANGE))
    new = replace(inlet, meter=replace(inlet.meter, id="new"), period=(CHANGE, ALWAYS[1]))
    sent = old.between(ALWAYS[0], old_until), new.between(new_from, ALWAYS[1])
    return replace(data, meter_series=sent)


@pytest.mark.parametrize("old", [{"old_until": CHANGE}, {"old_value": 77.0}])
def test_a_removed_meter_is_neither_silent_nor_stuck(old):
    assert replayed(replaced(new_from=CHANGE, **old), 2) == []


def test_a_dead_meters_silence_ends_with_its_dates():
    [alert] = replayed(replaced(old_until=CHANGE - 5 * HOUR, new_from=CHANGE), 2)
    assert (alert.kind, alert.meter, alert.ended) == ("meter_silent", "inlet", CHANGE)


def test_a_new_meter_that_never_reports_is_silent():
    [alert] = replayed(replaced(old_until=CHANGE, new_from=ALWAYS[1]), 2)
    assert (alert.kind, alert.meter, alert.began, alert.ended) == (
        "meter_silent",
        "new",
        CHANGE,
        None,
    )


def test_a_gained_area_is_no_rise_of_the_night_flow():
    data = changed(zone(days=10), CHANGE, ALWAYS[1], lambda flow: 1.5 * flow)
    assert replayed(replace(data, boundary_changes=(CHANGE,)), 10) == []
