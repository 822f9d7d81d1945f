"""Score other forecasters on the cases of docs/accuracy.md.

    python -m bench.rivals DATA four-week-mean
    python -m bench.rivals DATA chronos-2 bwdf

They are given the flows without gross faults, in local time, and nothing from the origin on.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from app.core.time import WEEK
from app.core.units import to_m3h
from app.forecasting.sums import Estimate
from bench.cases import CASES, Case, metrics
from bench.speed.peers import chronos_model

CONTEXT, LONGEST_PASS = 8192, 1024  # steps, of Chronos-2
QUANTILES = [0.1, 0.5, 0.9]

Rival = Callable[[pd.Series, pd.DatetimeIndex, pd.DataFrame], Estimate]
"""From past flows, the local times to forecast, and what is known of all times in advance."""


def four_week_mean(past: pd.Series, ahead: pd.DatetimeIndex, _: pd.DataFrame) -> Estimate:
    """The mean of the same time in the last four weeks; failing that, of the last week's flows."""
    weeks = [past.reindex(ahead - pd.Timedelta(weeks=back)) for back in range(1, 5)]
    flow = np.nan_to_num(np.nanmean(weeks, axis=0), nan=past.dropna()[-len(ahead) :].mean())
    return Estimate(flow, np.nan * flow, flow, np.nan * flow)


def chronos(past: pd.Series, ahead: pd.DatetimeIndex, covariates: pd.DataFrame) -> Estimate:
    """Beyond the steps that one pass can give, it is run again on means of three steps."""

    def quantiles(stride: int, steps: int) -> np.ndarray:
        context = past[-CONTEXT * stride :]
        context = context[len(context) % stride :]
        times = pd.date_range(ahead[0], periods=steps, freq=stride * ahead.freq)
        task = {
            "target": context.groupby(np.arange(len(context)) // stride).mean().to_numpy(),
            "past_covariates": _columns(covariates.reindex(context.index[::stride])),
            "future_covariates": _columns(covariates.reindex(times)),
        }
        [made], _ = chronos_model().predict_quantiles([task], steps, QUANTILES)
        return made[0].numpy().T.repeat(stride, axis=1)

    made = quantiles(1, min(len(ahead), LONGEST_PASS))
    if len(ahead) > LONGEST_PASS:
        made = np.hstack([made, quantiles(3, len(ahead) // 3 + 1)[:, LONGEST_PASS : len(ahead)]])
    return Estimate(made[1], *made)


RIVALS: dict[str, Rival] = {"four-week-mean": four_week_mean, "chronos-2": chronos}


def _columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(name): column.to_numpy(np.float32) for name, column in table.items()}


def _in_local_time(table: pd.DataFrame, step: pd.Timedelta) -> pd.DataFrame:
    return table.tz_localize(None).groupby(level=0).mean().asfreq(step)


def score(rival: Rival, case: Case, folder: Path) -> dict[str, float]:
    flows, step = case.plausible(folder) * to_m3h(case.unit), pd.Timedelta(case.step, "ms")
    local = _in_local_time(flows, step)
    off = {day: not case.calendar.is_working_day(day) for day in set(local.index.date)}
    covariates = pd.DataFrame({"day off": [off[day] for day in local.index.date]}, local.index)
    if (weather := case.weather(folder)) is not None:
        covariates = covariates.join(_in_local_time(weather, step))
    made = []
    for origin in pd.to_datetime(case.origins, unit="ms", utc=True).tz_convert(flows.index.tz):
        week = pd.date_range(origin, periods=WEEK // case.step, freq=step).tz_localize(None)
        ahead = pd.date_range(week[0], week.max(), freq=step)
        past, at = local[local.index < week[0]], ahead.get_indexer(week)
        made.append([np.array(rival(past[zone], ahead, covariates))[:, at] for zone in past])
    return metrics(case.actual(folder, case.origins), Estimate(*np.transpose(made, (2, 1, 0, 3))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that docs/accuracy.md describes")
    parser.add_argument("rival", choices=RIVALS)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Mean of empty slice")  # a time without readings
    rival = RIVALS[options.rival]
    rows = {name: score(rival, CASES[name], options.data) for name in options.cases or CASES}
    print(pd.DataFrame(rows).T.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
