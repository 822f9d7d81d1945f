"""EPANET's demand patterns."""

import re
from importlib.util import find_spec
from urllib.parse import quote

import numpy as np
import pytest

from app.core.time import HOUR
from app.formats.exports.epanet import pattern_id
from tests.support import ZONE, at, ok, post, simulated

END = at("2025-10-23T09:35+02:00")  # in the week that the clocks go back
NAMES = ["1", "Città alta; a name too long for EPANET"]


@pytest.fixture(scope="module")
def zones(api):
    for seed, zone in enumerate(NAMES):
        ok(api.put(f"/v1/zones/{quote(zone)}", json=ZONE | {"meters": {f"inlet{seed}": 1}}))
        post(api, f"inlet{seed}", *simulated(END, 7, seed=seed))
        ok(api.post(f"/v1/zones/{quote(zone)}/train", params={"wait": True}))


def flows(reply):
    """Those of a file with one pattern."""
    assert reply.is_success, reply.text
    base = float(reply.text.split("Base demand ")[1].split()[0])
    rows = [line.split()[1:] for line in reply.text.splitlines() if line.startswith("DN_")]
    return base * np.concatenate(rows).astype(float)


def test_several_zones_run_in_wntr_and_keep_each_days_volume(api, zones, require, tmp_path):
    require(find_spec("wntr"), "needs WNTR: uv sync --group ci")
    import wntr

    query = {"zone": NAMES, "start": "latest", "unit": "L/s"}
    patterns = api.get("/v1/forecast/patterns", params=query).text
    found = re.findall(r"Base demand (\S+) .*\n(\S+)", patterns)
    junctions = "".join(f"j{n} 0 {base} {label}\n" for n, (base, label) in enumerate(found))
    pipes = "".join(f"p{n} lake j{n} 100 500 100 0 Open\n" for n in range(3))
    (tmp_path / "town.inp").write_text(
        f"[JUNCTIONS]\n{junctions}j2 0 5\n[RESERVOIRS]\nlake 80\n[PIPES]\n{pipes}{patterns}"
        "[TIMES]\nDuration 168:00\nPattern Timestep 1:00\n[OPTIONS]\nUnits LPS\n[END]\n"
    )
    network = wntr.network.WaterNetworkModel(str(tmp_path / "town.inp"))
    run = wntr.sim.EpanetSimulator(network).run_sim(file_prefix=str(tmp_path / "run"))
    hourly = run.node["demand"] * 3600
    for n, zone in enumerate(NAMES):
        days = ok(api.get(f"/v1/zones/{quote(zone)}/forecast?start=latest"))["days"]
        volumes = np.add.reduceat(hourly[f"j{n}"].to_numpy(), [0, 24, 48, 72, 97, 121, 145])
        assert list(volumes) == pytest.approx([day["volume"] for day in days], rel=1e-4)
    assert list(hourly["j2"]) == pytest.approx([18] * 169)  # it has no pattern, and gets none
    assert ";The clock goes back by 60 minutes on 2025-10-26, 75 hours in" in patterns


def test_a_total_has_an_id_of_its_own(api, zones):
    query = {"start": "latest", "format": "epanet"}
    files = [
        api.get("/v1/forecast/total", params=query | {"zone": chosen}).text
        for chosen in (NAMES, NAMES[::-1], NAMES[:1])
    ]
    both, reversed_, one = (text.splitlines()[2].split()[0] for text in files)
    assert both == reversed_
    assert len({both, one, pattern_id("total")}) == 3


def test_a_measured_day_is_a_pattern_unless_it_has_a_long_gap(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    times, values = simulated(at("2025-03-31T09:00+02:00"), 5)
    gap = at("2025-03-28T10:00+01:00")
    sent = (times < gap) | (times >= gap + 3 * HOUR)
    post(api, name, times[sent], values[sent])
    day = (times >= at("2025-03-30T00:00+01:00")) & (times < at("2025-03-31T00:00+02:00"))
    hourly = pytest.approx(list(values[day].reshape(23, 12).mean(axis=1)), rel=1e-5)
    path, query = f"/v1/zones/{name}/demand/export", {"format": "epanet", "step": "60"}
    assert list(flows(api.get(path, params=query | {"start": "2025-03-30"}))) == hourly
    assert list(flows(api.get("/v1/demand/patterns", params={"zone": name}))) == hourly
    refused = api.get(path, params=query | {"start": "2025-03-28"})
    assert (refused.status_code, "from 2025-03-28 10:" in refused.text) == (409, True)


def test_ids_differ_and_suit_epanet():
    names = ["1", "a b", "a_b", "a;b", "x" * 40, "x" * 41, pattern_id("a b")[3:], "北", "南"]
    ids = {pattern_id(name) for name in names}
    assert len(ids) == len(names)
    assert all(re.fullmatch(r"DN_[\w.~-]{1,28}", one, re.ASCII) for one in ids)
