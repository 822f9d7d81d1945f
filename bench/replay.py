"""Replay measured data through the forecaster, quickly and without the service.

    python -m bench.replay DATA --save before.json
    python -m bench.replay DATA --set profile_half_life=20 --against before.json

It is for judging a change. Each zone is cleaned once, as a whole, and fitted only a few times,
so its figures are near the service's but not the same. Runs with one seed draw the same samples.
"""

import argparse
import ast
import warnings
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

from app.core.arrays import take
from app.core.time import DAY, HOUR, SLOT, WEEK
from app.forecasting import network
from app.forecasting.config import DEFAULTS, ForecastConfig
from app.forecasting.days import Days, tabulate
from app.forecasting.forecast import CONTEXT
from app.forecasting.model import DefaultModel
from app.forecasting.samples import Samples, TrainingSet
from app.forecasting.sums import Estimate, Sums
from app.forecasting.total import total
from app.forecasting.training import TRAINING_SPAN
from app.metering import zone
from bench.cases import CASES, Case, coverage, metrics

ERRORS = ["hour", "day", "week", "pinball", "volume"]
LEADS = HOUR * np.array([3, 6, 12, 24, 48, 96, 168])
MOST_MISSING = 0.02  # of an interval that is scored
cache = Memory(Path(__file__).with_name(".replay_cache"), verbose=0).cache


@cache
def prepared(case: Case, folder: Path, density: int) -> tuple[list[Days], np.ndarray, np.ndarray]:
    """Each zone's cleaned days, the origins, and the actual flows of their weeks."""
    origins = case.origins
    hours = np.diff(origins).min() // HOUR * np.arange(density) // density
    origins = np.unique((origins[:, None] + HOUR * hours).clip(max=origins[-1]))
    tables = [
        tabulate(data, zone.demand(data, zone.oldest(data), origins[-1] + WEEK), case.step)
        for data in case.zones(folder)
    ]
    return tables, origins, case.actual(folder, origins)


def known_between(days: Days, start: int, end: int) -> Days:
    """The table from the day of one instant, without the flows from the other on."""
    first, last = days.position(np.array([start, end])).clip(min=0)
    flow = days.flow[first // days.steps : last // days.steps + 1].copy()
    flow[-1, last % days.steps :] = np.nan
    rest = {
        name: getattr(days, name)[first // days.steps :]
        for name in ("day_types", "max_temperature", "rain")
    }
    return replace(days, first=days.first + first // days.steps, flow=flow, **rest)


def forecasts(days: Days, origins: np.ndarray, config: ForecastConfig, seed: int) -> list[Sums]:
    """The week from each origin, by a model that was fitted before the first."""
    rng = np.random.default_rng(seed)
    past = known_between(days, origins[0] - TRAINING_SPAN, origins[0])
    model, _ = DefaultModel.fit(TrainingSet.draw(past, config, rng), rng)
    days = known_between(days, origins[0] - CONTEXT, origins[-1])
    target = days.position((origins[:, None] + np.arange(0, WEEK, days.step)).ravel())
    origin = days.known_before(days.position(origins)).repeat(WEEK // days.step)
    matrix, _ = model.features(days, Samples(origin, target))
    curves = np.array(network.predict(model.parameters, matrix, config).estimate)
    weeks = np.split(curves.repeat(days.step // SLOT, axis=1), len(origins), axis=1)
    return [Sums(Estimate(*week), 0, days.step, model.parameters.sums) for week in weeks]


def replay(case: Case, options: argparse.Namespace, seed: int) -> dict[str, float]:
    tables, origins, actual = prepared(case, options.data, options.density)
    turns = np.array_split(origins, min(options.fits, ceil(len(case.origins) / case.refit)))
    made = [
        [week for served in turns for week in forecasts(days, served, options.config, seed)]
        for days in tables
    ]
    by_slot = np.array([[week.slots for week in weeks] for weeks in made])
    parts = case.step // SLOT
    found = metrics(actual, Estimate(*np.moveaxis(by_slot[..., ::parts], 2, 0)))
    if options.sums:
        recent = [[flows_before(days, origin) for days in tables] for origin in origins]
        found |= coverage_of_sums(made, actual.repeat(parts, -1), np.array(recent))
    return found


def coverage_of_sums(
    made: list[list[Sums]], actual: np.ndarray, recent: np.ndarray
) -> dict[str, float]:
    """Of hours and days, by zone and of all zones together, and of the demand up to some leads.

    `made` and `actual` are by zone and origin, and `recent` by origin and zone.
    """

    def compared(first: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Measured and forecast means, with shapes (..., intervals) and (..., 4, intervals)."""
        measured = [_mean_if_known(actual[..., a:b]) for a, b in zip(first, end, strict=True)]
        bands = [[week.means(first, end) for week in weeks] for weeks in made]
        return np.stack(measured, -1), np.array(bands)

    def inside(measured: np.ndarray, bands: np.ndarray) -> float:
        return coverage(measured, Estimate(*np.moveaxis(bands, -2, 0)))

    found = {"from now": inside(*compared(0 * LEADS, LEADS // SLOT))}
    for name, step in ("hours", HOUR), ("days", DAY):
        first = np.arange(0, WEEK, step) // SLOT
        measured, bands = compared(first, first + step // SLOT)
        totals = [total(bands[:, at], flows, step) for at, flows in enumerate(recent)]
        found[name] = inside(measured, bands)
        found[f"total's {name}"] = inside(measured.sum(0), np.array(totals))
    return found


def flows_before(days: Days, origin: int) -> np.ndarray:
    return take(days.flow.ravel(), days.position(np.arange(origin - CONTEXT, origin, SLOT)))


def _mean_if_known(flows: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(flows).mean(-1) < MOST_MISSING, np.nanmean(flows, -1), np.nan)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that docs/accuracy.md describes")
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--set", action="append", default=[], help="a field of ForecastConfig")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--fits", type=int, default=2, help="the most for a zone")
    parser.add_argument("--density", type=int, default=1, help="origins for each of the case's")
    parser.add_argument("--sums", action="store_true", help="also score the bands of sums")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--against", type=Path, help="show the errors' changes, in per cent")
    options = parser.parse_args()
    changes = dict(setting.split("=", 1) for setting in options.set)
    options.config = replace(DEFAULTS, **{k: ast.literal_eval(v) for k, v in changes.items()})

    warnings.filterwarnings("ignore", "Mean of empty slice")  # a day without readings
    rows = {
        name: pd.DataFrame(replay(CASES[name], options, seed) for seed in options.seeds).mean()
        for name in options.cases or CASES
    }
    table = pd.DataFrame(rows).T
    if options.save:
        table.to_json(options.save)
    if options.against:
        table[ERRORS] = 100 * (table[ERRORS] / pd.read_json(options.against)[ERRORS] - 1)
        table.loc["mean"] = table.assign(bias=table["bias"].abs()).mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
