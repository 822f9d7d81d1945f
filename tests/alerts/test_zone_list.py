"""The overview's pages, orders, filters and counts."""

import pytest

from app import clock
from app.core.time import DAY, HOUR
from app.service.catalog import keys, zones
from app.service.catalog.schemas import ZoneSettings
from app.store.alerting import alerts
from app.store.alerting.overview import STATES
from app.store.catalog import zones as stored_zones
from tests.support import ZONE, bearer, ok

# In the order of the states. Each has what differs in its status, in its row, and its alerts.
BURST, SEEN, OVER = ({"kind": "high_flow"} | m for m in ({}, {"acknowledged": 1}, {"ended": 2}))
MUTED = {"muted_until": 2**42}
WORST_FIRST = {
    "z20": ("alert", {}, {}, [BURST, {"kind": "night_flow"}, OVER]),
    "z19": ("alert", {}, {}, [{"kind": "night_flow"}, SEEN]),
    "z18": ("acknowledged", {}, {}, [SEEN]),
    "z17": ("unseen", {}, {}, [OVER]),
    "z16": ("muted_alert", {}, MUTED, [BURST]),
    "z15": ("muted_unseen", {}, MUTED, [OVER]),
    "z14": ("late_readings", {"age": 3 * HOUR}, {}, []),
    "z12": ("unchecked", {"unchecked": "no_model"}, {}, []),
    "z13": ("unchecked", {}, {"detected_at": 0}, []),
    "z11": ("old_readings", {"age": 8 * DAY}, {}, []),
    "z10": ("no_forecast", {"today": None, "expected": None}, {}, []),
    "z9": ("fault", {}, {"training_problem": "Too few readings."}, []),
    "z8": ("no_readings", {"newest_reading": None}, {}, []),
    "z7": ("muted", {}, MUTED, []),
    "z6": ("normal", {"flow": 50}, {}, []),
    "Z_1": ("normal", {"expected": 0}, {}, [OVER | {"kind": "meter_silent"}]),
}


@pytest.fixture(scope="module", autouse=True)
def utility(api):
    database, now = api.runtime.database, clock.now()
    for place, (name, (_, status, row, its_alerts)) in enumerate(WORST_FIRST.items()):
        zone, _ = zones.put(database, name, ZoneSettings(**ZONE, groups=["east"] * (place < 3)))
        usual = {"flow": 99, "expected": 100, "today": 1}
        status = usual | {"newest_reading": now - status.get("age", 0)} | status
        status.pop("age", None)
        with database.write() as connection:
            stored_zones.note(connection, zone.id, status=status, **{"detected_at": now} | row)
            for alert in its_alerts:
                alerts.add(connection, zone.id, began=1, raised=1, **alert)


def listed(api, headers=None, **params):
    reply = ok(api.get("/v1/overview", params=params, headers=headers))
    return [zone["id"] for zone in reply["zones"]], reply["total"]


def test_pages_join_up_worst_first_and_the_counts_agree(api):
    pages = [listed(api, order="worst", limit=5, offset=offset) for offset in range(0, 25, 5)]
    assert [name for names, _ in pages for name in names] == list(WORST_FIRST)
    assert {total for _, total in pages} == {16}

    states = {name: state for name, (state, *_) in WORST_FIRST.items()}
    every = ok(api.get("/v1/overview"))["zones"]
    assert {zone["id"]: zone["state"] for zone in every} == states
    assert [zone["id"] for zone in every if zone["id"] != "Z_1"] == [f"z{n}" for n in range(6, 21)]
    assert ok(api.get("/v1/overview/counts")) == {
        "zones": 16,
        "states": {state: list(states.values()).count(state) for state in STATES},
        "groups": {"east": 3},
        "muted": 3,
        "unchecked": 2,
        "no_scheduler": 1,
        "unseen": 3,
        "new_alerts": 3,
    }


def test_filters_combine_within_what_the_key_sees(api):
    assert listed(api, state=["fault", "muted"]) == (["z7", "z9"], 2)
    assert listed(api, unseen=True, order="worst") == (["z20", "z17", "z15"], 3)
    assert listed(api, search="z_") == (["Z_1"], 1)
    assert listed(api, group="east", zone="z6", search="1", limit=1) == (["z18"], 2)

    key = bearer(keys.create(api.runtime.database, "crew", "read", ["z6", "z19"]))
    assert listed(api, key) == (["z6", "z19"], 2)
    counts = ok(api.get("/v1/overview/counts", headers=key))
    assert (counts["zones"], counts["groups"], counts["new_alerts"]) == (2, {"east": 1}, 1)
    for path in ("overview", "overview/counts"):
        assert api.get(f"/v1/{path}?group=east", headers=key).status_code == 403


def test_a_search_ignores_the_case_of_any_letter(api):
    ok(api.put("/v1/zones/Östra", json=ZONE))
    found = listed(api, search="öst")
    ok(api.delete("/v1/zones/Östra"))
    assert found == (["Östra"], 1)
