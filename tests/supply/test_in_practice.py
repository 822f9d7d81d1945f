"""A plan outside Diurnal: polled as the manual says, and run in EPANET."""

import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from app import clock
from app.core.time import HOUR
from app.service.catalog import keys
from tests.supply.sites import START, planned, reservoir
from tests.support import running

MANUAL = Path(__file__).parents[2] / "docs/supply.md"


@pytest.fixture(scope="module")
def api(new_database):
    with new_database("sqlite") as url, running(url) as client:
        yield client


def test_the_manuals_poller_gives_the_set_point_or_none(town, name, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1], recipe)
    poll, url = recipe["set_point"], str(town.base_url).rstrip("/")
    key = keys.create(town.runtime.database, name, "read", ["town"])
    reservoir(town, name, level=1.4)
    monkeypatch.setattr(clock, "now", lambda: START)
    assert poll(url, key, name) == 210
    reservoir(town, name, level=4.4)
    assert poll(url, key, name) == 0
    assert poll(url, "a revoked key", name) is None
    with running(str(town.runtime.database.url)) as stopped:
        gone = str(stopped.base_url).rstrip("/")
    assert poll(gone, key, name) is None
    monkeypatch.setattr(clock, "now", lambda: START + 3 * HOUR)
    assert poll(url, key, name) is None


def run_in_epanet(folder, running_pumps, demand):
    """Two pumps lift water 60 m through a main, into a tank that feeds the town.

    Both arguments have a value for each quarter of an hour. Returns levels, and inflows in m3/h.
    """
    import wntr

    def pattern(name, values):
        return "".join(f"{name} {value:f}\n" for value in values)

    (folder / "town.inp").write_text(
        "[JUNCTIONS]\nstation 0\ntown 20 1 demand\n[RESERVOIRS]\nlake 0\n"
        f"[TANKS]\ntank 57 3 0 5 {np.sqrt(4 * 270 / np.pi)} 0\n"
        "[PIPES]\nmain station tank 2000 250 120\noutlet tank town 500 300 120\n"
        "[PUMPS]\np1 lake station HEAD curve PATTERN one\np2 lake station HEAD curve PATTERN two\n"
        f"[CURVES]\ncurve 120 64\n[PATTERNS]\n{pattern('demand', demand)}"
        f"{pattern('one', 1.0 * (running_pumps > 0))}{pattern('two', 1.0 * (running_pumps > 1))}"
        f"[TIMES]\nDuration {(len(demand) - 1) / 4}\nHydraulic Timestep 0:05\n"
        "Pattern Timestep 0:15\nReport Timestep 0:15\n[OPTIONS]\nUnits CMH\n[END]\n"
    )
    network = wntr.network.WaterNetworkModel(str(folder / "town.inp"))
    run = wntr.sim.EpanetSimulator(network).run_sim(file_prefix=str(folder / "run"))
    return run.node["pressure"]["tank"].to_numpy(), 3600 * run.link["flowrate"]["main"].to_numpy()


def test_a_plan_that_runs_in_epanet_keeps_near_its_levels(town, name, require, tmp_path):
    require(find_spec("wntr"), "needs WNTR: uv sync --group ci")
    # As a utility would, measure each mode once, with the tank half full.
    flows = [float(run_in_epanet(tmp_path, np.full(2, n), np.zeros(2))[1][0]) for n in (1, 2)]
    modes = [{"flow": flow, "power": 30 * n} for n, flow in enumerate(flows, 1)]
    reservoir(town, name, level=3, modes=modes)
    points = planned(town, name)[1]
    running_pumps = np.abs(points.flow.to_numpy()[:, None] - [0, *flows]).argmin(1)
    assert set(running_pumps) == {0, 1, 2}
    levels, _ = run_in_epanet(tmp_path, running_pumps, points.demand)
    stray = levels - points.level.to_numpy()
    in_two_hours, in_all = np.abs(stray[8:] - stray[:-8]).max(), np.abs(stray).max()
    print(f"The level strays by up to {in_two_hours:.3f} m in 2 hours, and {in_all:.3f} m in 48.")
    assert in_all < 0.1 * (4.5 - 1.5) and levels.min() > 1.5
