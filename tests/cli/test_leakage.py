import io

import numpy as np
import pandas as pd
import pytest

from app.core.time import DAY
from tests.leakage.zones import END, readings
from tests.support import diurnal
from tests.web.pages import export

OPTIONS = "--timezone", "Europe/Rome", "--unit", "L/s"


@pytest.fixture
def file(tmp_path):
    times, flow = readings(60)
    leaky = flow + 10 * (times >= END - 14 * DAY)
    columns = {"steady": flow, "[bold]leaky": leaky, "new": np.where(times > END - DAY, 5, np.nan)}
    (tmp_path / "zones.csv").write_text(export(times, columns, sep=";", decimal=","))
    return tmp_path / "zones.csv"


def test_a_wide_export_gives_the_league_table(file):
    lines = diurnal("leakage", file, *OPTIONS).stdout.splitlines()
    assert "in L/s, from 2026-05-25 to 2026-05-31" in lines[0]
    rows = [line.split()[:2] for line in lines if line.rstrip().endswith("%")]
    assert rows == [["1", "[bold]leaky"], ["2", "steady"], ["-", "new"]]


def test_an_earlier_week_as_csv(file):
    printed = diurnal("leakage", file, *OPTIONS, "--csv", "--date", "2026-05-25").stdout
    leaky, steady, _ = pd.read_csv(io.StringIO(printed)).itertuples()
    assert leaky.excess_m3_per_day - steady.excess_m3_per_day == pytest.approx(864, rel=0.01)
    assert leaky.last_week == steady.last_week
