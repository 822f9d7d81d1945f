"""Ten forecasting cases on measured data, as docs/accuracy.md lists them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, MINUTE, WEEK, Duration
from app.core.units import to_m3h
from app.forecasting.sums import Estimate
from app.metering.zone_data import Meter, MeterSeries, Weather, ZoneData

GROSS_FAULT = 3  # times a zone's 99th percentile


@dataclass(frozen=True)
class Case:
    """Zones that share a calendar, and the weeks that are forecast.

    Attributes:
        file: Its flows, within the data folder.
        runs: Series of origins: the first in local time, the hours between them, and their count.
        refit: A model serves this many origins.
        since: Earlier readings are not given.
    """

    file: str
    calendar: Calendar
    step: Duration
    runs: list[tuple[str, int, int]]
    refit: int
    since: str = "2000"
    unit: str = "m3/h"
    without: list[str] = field(default_factory=list)

    @property
    def origins(self) -> np.ndarray:
        local = pd.DatetimeIndex(
            np.concatenate([pd.date_range(at, periods=n, freq=f"{h}h") for at, h, n in self.runs])
        )
        summer = np.ones(len(local), bool)
        return _instants(local.tz_localize(self.calendar.timezone, summer, "shift_forward"))

    def flows(self, folder: Path) -> pd.DataFrame:
        """A column for each zone in the case's unit, and a row for every step, in local time."""
        timezone, path = self.calendar.timezone, folder / self.file
        table = _vitens(path, timezone) if path.is_dir() else _table(path, timezone)
        if path.parent.name == "shenzhen":  # volumes, stamped at the end of their five minutes
            table = 12 * table.filter(like="flow_").shift(-5, "min")
        return table.drop(columns=self.without)[self.since :].asfreq(f"{self.step}ms")

    def weather(self, folder: Path) -> pd.DataFrame | None:
        path = (folder / self.file).with_name("weather.csv")
        if not path.exists():
            return None
        return _table(path, self.calendar.timezone)[["temperature", "rain"]]

    def zones(self, folder: Path) -> list[ZoneData]:
        table = self.weather(folder)
        weather = (
            Weather() if table is None else Weather(_instants(table.index), *table.to_numpy().T)
        )
        meter, columns = Meter("flow", self.unit), self.flows(folder).items()
        known = [column.dropna() for _, column in columns]
        series = [MeterSeries(meter, _instants(one.index), one.to_numpy()) for one in known]
        return [ZoneData((one,), self.calendar, weather) for one in series]

    def plausible(self, folder: Path) -> pd.DataFrame:
        """The flows without negative ones and gross faults."""
        flows = self.flows(folder)
        return flows.mask((flows < 0) | (flows > GROSS_FAULT * flows.quantile(0.99)))

    def actual(self, folder: Path, origins: np.ndarray) -> np.ndarray:
        """What forecasts are scored against: m3/h, shape (zones, origins, a week's steps)."""
        flows = self.plausible(folder) * to_m3h(self.unit)
        first = np.searchsorted(_instants(flows.index), origins)
        return flows.to_numpy().T[:, first[:, None] + np.arange(WEEK // self.step)]


def metrics(actual: np.ndarray, made: Estimate) -> dict[str, float]:
    """The columns of docs/accuracy.md. All arrays have shape (zones, origins, a week's steps)."""
    zones, origins, steps = actual.shape
    mean_flow, excess = np.nanmean(actual, axis=(1, 2)), made.flow - actual

    def percent(values: np.ndarray) -> np.ndarray:
        return 100 * np.nanmean(values, axis=(1, 2)) / mean_flow

    leads = {"hour": steps // 168, "day": steps // 7, "week": steps}
    errors = {name: abs(actual - made.p50)[..., :lead] for name, lead in leads.items()}
    misses = {0.1: actual - made.p10, 0.5: actual - made.p50, 0.9: actual - made.p90}
    errors["pinball"] = sum(miss * (level - (miss < 0)) for level, miss in misses.items()) / 3
    errors["volume"] = abs(np.nanmean(excess.reshape(zones, origins, 7, -1), axis=-1))
    return {name: percent(error).mean() for name, error in errors.items()} | {
        "bias": max(percent(excess), key=abs),
        "in band": coverage(actual, made),
    }


def coverage(actual: np.ndarray, made: Estimate) -> float:
    """The per cent of the known values that lie from p10 to p90. NaN without a band."""
    inside = (made.p10 <= actual) & (actual <= made.p90)
    return 100 * np.nanmean(np.where(np.isnan(actual + made.p10), np.nan, inside))


def _instants(index: pd.DatetimeIndex) -> np.ndarray:
    return index.as_unit("ms").asi8


def _table(path: Path, timezone: str) -> pd.DataFrame:
    """Times without an offset are local, and those of the repeated autumn hour are dropped."""
    table = pd.read_csv(path, index_col="time").astype(float)
    if pd.Timestamp(table.index[0]).tzinfo:
        return table.set_axis(pd.to_datetime(table.index, utc=True).tz_convert(timezone))
    times = pd.to_datetime(table.index).tz_localize(timezone, "NaT", "NaT")
    return table.set_axis(times)[times.notna()]


def _vitens(folder: Path, timezone: str) -> pd.DataFrame:
    """Each file has a row for every five minutes from the same midnight."""
    files = sorted(folder.glob("*.csv"))
    columns = [pd.read_table(file, header=None, decimal=",")[1].astype(float) for file in files]
    table = pd.concat(columns, axis=1, keys=[file.stem for file in files])
    return table.set_axis(pd.date_range("2014-10-01", None, len(table), "5min", timezone))


TRIESTE, DUTCH = Calendar("Europe/Rome", "IT", "TS"), Calendar("Europe/Amsterdam", "NL")
CHINESE, WEEKLY, FIVE = Calendar("Asia/Shanghai", "CN"), 7 * DAY // HOUR, 5 * MINUTE
BWDF_WEEKS = [(day, WEEKLY, 1) for day in ("2022-07-25", "2022-10-31", "2023-01-16", "2023-03-06")]
SHENZHEN_RUNS = [
    ("2022-02-20 08:00", 271, 6),
    ("2022-05-20 19:00", 271, 1),
    ("2022-06-18 06:00", 271, 3),
    ("2022-08-10 12:00", 271, 1),
]
CASES = {
    "bwdf": Case("bwdf/inflow.csv", TRIESTE, HOUR, BWDF_WEEKS, 1, unit="L/s"),
    "bwdf-year": Case(
        "bwdf/inflow.csv", TRIESTE, HOUR, [("2022-03-28", WEEKLY, 52)], 4, unit="L/s"
    ),
    "vitens": Case("vitens", DUTCH, FIVE, [("2015-05-04", 223, 38)], 3),
    "vitens-young": Case("vitens", DUTCH, FIVE, [("2015-09-14 06:00", 79, 9)], 1, "2015-09-07"),
    "shenzhen": Case("shenzhen/volumes.csv", CHINESE, FIVE, SHENZHEN_RUNS, 2),
    "korea": Case(
        "korea/outflow.csv",
        Calendar("Asia/Seoul", "KR"),
        10 * MINUTE,
        [("2022-01-14 05:00", 349, 24)],
        2,
        "2020",
    ),
    "italy": Case(
        "italy/inflow.csv",
        Calendar("Europe/Rome", "IT"),
        HOUR,
        [("2020-10-26", 223, 39)],
        2,
        "2019-08",
        "L/s",
    ),
    "portugal": Case(
        "portugal/inflow.csv",
        Calendar("Europe/Lisbon", "PT"),
        15 * MINUTE,
        [("2024-03-11", 223, 24)],
        2,
        without=["za2"],
    ),
    "junshan": Case("junshan/outflow.csv", CHINESE, HOUR, [("2025-03-10", 65, 104)], 6),
    "denmark": Case(
        "denmark/demand.csv",
        Calendar("Europe/Copenhagen", "DK"),
        HOUR,
        [("2019-01-07", 65, 104)],
        6,
    ),
}
