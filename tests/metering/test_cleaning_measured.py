"""Cleaning on other people's meters. L-Town is a simulation."""

import numpy as np
import pandas as pd
import pytest

from app.core.calendar import Calendar
from app.core.time import SLOT
from app.metering.zone import Flag, demand
from app.metering.zone_data import Meter, MeterSeries, ZoneData


def series(column, unit="m3/h", coefficient=1, **settings):
    column = column.dropna()
    times = column.index.as_unit("ms").asi8
    return MeterSeries(Meter("m", unit, **settings), times, column.to_numpy(float), coefficient)


def cleaned(calendar, *meter_series):
    return demand(
        ZoneData(meter_series, calendar), meter_series[0].times[0], meter_series[0].times[-1] + SLOT
    )


def removed(found):
    return np.mean(found.flag[found.flag != Flag.GAP] != Flag.USED)


@pytest.mark.parametrize("zone", "ABCDEFGHIJ")
def test_bwdf_keeps_its_summer_evenings(measured, zone):
    table = pd.read_csv(measured / "bwdf/inflow.csv", index_col="time")
    table.index = pd.to_datetime(table.index, utc=True)
    found = cleaned(Calendar("Europe/Rome", "IT", "TS"), series(table[zone], "L/s"))
    local = pd.to_datetime(found.times, unit="ms", utc=True).tz_convert("Europe/Rome")
    evenings = local.month.isin([6, 7, 8]) & local.hour.isin(range(18, 23)) & (found.flow > 0)
    assert np.mean(found.flag[evenings] == Flag.USED) > 0.999
    assert removed(found) < 0.001


@pytest.mark.parametrize(
    ("zone", "spikes", "stuck"),
    [("burgum", 0, {80.4, 91.7}), ("franeker", 3, set()), ("grou", 9, set())],
)
def test_vitens_loses_its_spikes_and_keeps_its_nights(measured, zone, spikes, stuck):
    flow = pd.read_csv(measured / f"vitens/{zone}.csv", sep="\t", decimal=",", header=None)[1]
    flow.index = pd.date_range("2014-10-01", periods=len(flow), freq="5min", tz="Europe/Amsterdam")
    found = cleaned(Calendar("Europe/Amsterdam", "NL"), series(flow))
    assert found.flag[flow.abs() > 3 * flow.quantile(0.99)].tolist() == [Flag.SPIKE] * spikes
    assert set(found.flow[found.flag == Flag.FLAT].round(1)) == stuck
    assert removed(found) < 0.003


@pytest.mark.parametrize("estate", ["flow_1", "flow_5", "flow_8", "flow_18"])
def test_shenzhen_volumes_fill_their_own_slots_and_tank_fills_are_kept(measured, estate):
    table = pd.read_csv(measured / "shenzhen/volumes.csv", index_col="time", parse_dates=True)
    volumes = table[estate].tz_localize("Asia/Shanghai")
    found = cleaned(
        Calendar("Asia/Shanghai", "CN"), series(volumes, "m3", kind="volume", stamp="end")
    )
    assert found.flow[np.isfinite(found.flow)] == pytest.approx(
        12 * volumes.dropna()[1:].to_numpy()
    )
    assert removed(found) < 0.004


def test_l_town_with_its_pump_and_tank(measured):
    flows, levels = (
        pd.read_csv(
            measured / f"ltown/{name}.csv", sep=";", decimal=",", index_col=0, parse_dates=True
        )
        for name in ("flows", "levels")
    )
    utc = Calendar("UTC")
    town = cleaned(
        utc, series(flows.p227), series(flows.p235), series(flows.PUMP_1, coefficient=-1)
    )
    np.testing.assert_allclose(town.used, flows.p227 + flows.p235 - flows.PUMP_1)
    hill = cleaned(utc, series(flows.PUMP_1), series(levels.T1, "m", -201.06, kind="level"))
    assert np.nanmean(hill.used) == pytest.approx(flows.PUMP_1.mean(), rel=0.005)
    assert removed(hill) < 0.001


def local_table(path, timezone):
    table = pd.read_csv(path, index_col="time", parse_dates=True)
    table = table.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT")
    return table[table.index.notna()]


def test_months_of_zeros_in_korea_are_flagged(measured):
    table = local_table(measured / "korea/outflow.csv", "Asia/Seoul")
    found = cleaned(Calendar("Asia/Seoul", "KR"), series(table["I"]))
    assert np.mean(np.isin(found.flag[found.flow == 0], [Flag.FLAT, Flag.ZERO])) > 0.99
    assert np.mean(found.flag[found.flow > 0] != Flag.USED) < 0.006


@pytest.mark.parametrize("zone", ["za1", "za2", "za3", "za4", "zb2"])
def test_small_zones_in_portugal_keep_their_nights_at_and_below_zero(measured, zone):
    table = local_table(measured / "portugal/inflow.csv", "Europe/Lisbon")
    found = cleaned(Calendar("Europe/Lisbon", "PT"), series(table[zone]))
    assert Flag.FLAT not in found.flag
    assert removed(found) < 0.005
