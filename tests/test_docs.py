"""The manual's examples, run as a reader would run them, and its links."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from app import clock
from app.core.time import HOUR, slot_of
from tests.support import ADMIN_KEY, DIURNAL, ZONE, environment, ok, spawned, trained_zone
from tests.support import simulated as simulated_readings

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))
}
FIRST_DAY = "docs/first-day.md"
# A reader waits for the scheduler, and sees a refusal.
PATIENT_CURL = """curl() {
  command curl -sS --noproxy '*' --fail-with-body --retry 60 --retry-delay 1 --retry-all-errors "$@"
}"""


def examples(page):
    return re.findall(r"^```sh\n(.*?)^```", PAGES[page].read_text(), re.M | re.S)


@pytest.fixture
def service(request, require, tmp_path):
    """Empty, beside a simulated export whose last hour is a burst."""
    require(shutil.which("bash") and shutil.which("curl"), "needs bash and curl")
    times, flow = simulated_readings(slot_of(clock.now()), 70)
    flow[times >= times[-1] - HOUR] += 80
    local = pd.to_datetime(times, unit="ms", utc=True).tz_convert(ZONE["timezone"])
    table = pd.DataFrame({"Data": local.strftime("%d/%m/%Y %H:%M"), "Portata": flow.round(2)})
    table.to_csv(tmp_path / "export.csv", sep=";", decimal=",", index=False)
    env = environment(f"sqlite:///{tmp_path}/diurnal.db", SCHEDULER=request.param)
    with spawned(env, tmp_path / "log") as api:
        path = f"{Path(DIURNAL).parent}{os.pathsep}{env['PATH']}"
        env |= {"DIURNAL": str(api.base_url), "KEY": ADMIN_KEY, "PATH": path}

        def follow(page):
            script = "\n".join([PATIENT_CURL, *examples(page)])
            assert "127.0.0.1" not in script, f"{page} must use $DIURNAL"
            line = ["bash", "-euxo", "pipefail", "-c", script]
            done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{page}\n{done.stderr[-1500:]}\n{done.stdout[-500:]}"

        api.follow = follow
        yield api


@pytest.mark.parametrize("service", ["true"], ids=["scheduler"], indirect=True)
def test_a_first_day_ends_with_a_forecast_a_handled_burst_and_a_backup(service, tmp_path):
    service.follow(FIRST_DAY)
    alert = ok(service.get("/v1/zones/north/alerts"))["alerts"][-1]
    assert (alert["kind"], alert["note"]) == ("high_flow", "Main in Via Roma, crew sent")
    assert len(pd.read_excel(tmp_path / "north.xlsx", engine="openpyxl")) in (168, 169)
    assert (tmp_path / "restored.db").exists()


# Without the scheduler, nothing is sent to the channels that the examples make up.
@pytest.mark.parametrize("service", ["false"], ids=["no scheduler"], indirect=True)
def test_every_other_example_runs(service, tmp_path):
    rows = (f"C27,{1990 + n},{50 + 2 * n + n % 3},{90 + 3 * n},{9 + n * n}\n" for n in range(24))
    header = "city,year,urban_water_use,urban_population,service_gva\n"
    (tmp_path / "water-use.csv").write_text(header + "".join(rows))
    for seed, zone in enumerate(("north", "east")):
        trained_zone(service, zone, slot_of(clock.now()), seed=seed)
    for page in sorted(PAGES.keys() - {FIRST_DAY}):
        service.follow(page)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_a_page_and_heading_that_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], anchor
