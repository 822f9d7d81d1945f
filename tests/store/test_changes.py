"""From when a meter's readings have changed since someone last looked."""

import uuid

from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.time import SLOT
from app.service.catalog import meters
from tests.support import at, iso, ok

NOON = at("2026-03-02T12:00")


def write(api, meter, time, value=1):
    ok(
        api.post(
            "/v1/readings", json={"readings": [{"meter": meter, "time": time, "value": value}]}
        )
    )
    return meters.get(api.runtime.database, meter)


def test_each_kind_of_change_gives_its_own_time(api, name):
    first = write(api, name, NOON)
    assert (first.changed_since(None), first.changed_since(first.bookmark)) == (0, None)
    assert write(api, name, NOON).changed_since(first.bookmark) is None
    in_order = write(api, name, NOON + 9 * SLOT)
    assert (in_order.changed_since(first.bookmark), in_order.changes) == (NOON + 1, [])
    late = write(api, name, NOON + 5 * SLOT)
    assert late.changed_since(in_order.bookmark) == NOON + 5 * SLOT

    period = {"meter": name, "start": iso(NOON + 9 * SLOT), "end": iso(NOON + 10 * SLOT)}
    ok(api.delete("/v1/readings", params=period))
    deleted = meters.get(api.runtime.database, name)
    assert deleted.changed_since(late.bookmark) == NOON + 9 * SLOT
    assert deleted.changed_since(in_order.bookmark) == NOON + 5 * SLOT

    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"}))
    assert meters.get(api.runtime.database, name).changed_since(deleted.bookmark) == 0


@settings(max_examples=5)
@given(st.lists(st.integers(0, 3), min_size=25, max_size=25))
def test_no_change_is_missed_though_few_are_kept(api, delays):
    name = uuid.uuid4().hex
    times = [NOON + (turn - delay) * SLOT for turn, delay in enumerate(delays)]
    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"}))  # a change from time 0 on
    states = [write(api, name, NOON + 99 * SLOT)]
    states += [write(api, name, time, turn) for turn, time in enumerate(times)]
    assert len(states[-1].changes) <= 12
    for turn, state in enumerate(states[:-1]):
        found = states[-1].changed_since(state.bookmark)
        assert min(times) <= found <= min(times[turn:])
    assert found == times[-1]
