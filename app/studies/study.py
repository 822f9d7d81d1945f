"""A whole study: select factors, fit, score on held-out rows beside baselines, and forecast."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_args

import numpy as np
import pandas as pd

from app.studies.baselines import baselines
from app.studies.columns import label
from app.studies.factors import grade, selected
from app.studies.forecast import Records, forecast
from app.studies.method import Method, Predictor, predict_rows
from app.studies.model import Model
from app.studies.options import BASE, Options
from app.studies.recipes import PLAIN, Select
from app.studies.table import Rows, Table

SEEDS = 10
STEPS = 5  # of progress: three selections of factors, the baselines, the forecast
CURVE_POINTS = 100
SIGNIFICANCE = 0.05  # of the white-noise test
ROUNDING = 1e-9  # predictions that differ by a smaller share are constant


def run_study(table: Table, options: Options, progress: Callable[[int, int], None]) -> dict:
    """The result that docs/studies.md describes. A figure that is not defined is NaN."""
    name, recipes = options.method()
    seeds = range(options.seed, options.seed + SEEDS)
    training, held_out = table.rows[: table.split], table.rows[table.split :]
    grades = grade(training)

    @cache
    def fit(*factors: str) -> Method:
        return Method(recipes, training.using(list(factors)), seeds)

    def score(predictor: Predictor, factors: list[str], /, **labels: Any) -> Records:
        predicted = predict_rows(predictor, held_out.using(factors))
        return [
            labels | {"target": target} | metrics(predicted[..., column], actual.to_numpy())
            for column, (target, actual) in enumerate(held_out.targets.items())
        ]

    selections: Records = []
    for done, select in enumerate(get_args(Select), 1):
        factors = selected(grades, select)
        selections += score(fit(*factors), factors, select=select, factors=factors)
        progress(done, STEPS)

    used = selected(grades, next(iter(recipes.values())).select)
    method = fit(*used)
    own, given = score(method, used, method=name), selected(grades, "given")
    rivals: dict = {"plain BP": Model(PLAIN, training, seeds), **baselines(training)}
    others = [row for key, rival in rivals.items() for row in score(rival, given, method=key)]
    progress(STEPS - 1, STEPS)

    points: Records = []
    drivers: Records = []
    if len(table.futures[BASE]):
        final = Method(recipes, table.rows.using(used), seeds)
        points, drivers = forecast(final, table, options.seed)
    by_target = grades.assign(used=grades.factor.isin(used)).groupby("target", sort=False)
    ranked = [frame.sort_values("gra", ascending=False) for _, frame in by_target]
    return {
        "method": name,
        "time": table.time,
        "targets": list(training.targets.columns),
        "seeds": SEEDS,
        "trained": _span(training),
        "tested": _span(held_out),
        "verdicts": [_verdict(row, others) for row in own],
        "notes": table.notes + _notes(method, table.futures, drivers),
        "errors": own + others,
        "selections": selections,
        "factors": [record for frame in ranked for record in frame.to_dict("records")],
        "blend": _blend(method),
        "networks": _networks(method),
        "history": _by_period(training),
        "test": _by_period(held_out, predicted=predict_rows(method, held_out.using(used)).mean(0)),
        "drivers": drivers,
        "forecast": points,
    }


def metrics(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    """One target's errors, as means over seeds, from (seeds, rows) and (rows,).

    MAPE, its standard deviation over seeds and the worst row are in per cent, and NaN if an actual
    value is zero. MAE and RMSE are in the target's unit. Pearson's R is NaN if a side never moves.
    """
    error = abs(predicted - actual)
    percent = 100 * error / np.where(actual == 0, np.nan, abs(actual))
    mean = predicted.mean(0)
    moves = len(actual) > 2 and np.ptp(actual) > 0 and np.ptp(mean) > ROUNDING * abs(mean).max()
    return {
        "mape": percent.mean(),
        "mape_sd": percent.mean(1).std(),
        "worst": percent.max(1).mean(),
        "mae": error.mean(),
        "rmse": np.sqrt(np.mean(error**2, axis=1)).mean(),
        "r": np.corrcoef(mean, actual)[0, 1] if moves else np.nan,
    }


def _verdict(own: dict[str, Any], others: Records) -> str:
    metric, form = ("mae", "{:.4g}") if np.isnan(own["mape"]) else ("mape", "{:.1f}%")

    def named(score: dict[str, Any]) -> str:
        return f"{score['method']} ({form.format(score[metric])})"

    rivals = [score for score in others if score["target"] == own["target"]]
    rivals.sort(key=lambda score: score[metric])
    if winners := [score for score in rivals if score[metric] < own[metric]]:
        outcome = f"loses to {' and '.join(map(named, winners))}"
    elif rivals[0][metric] == own[metric]:
        outcome = f"ties with {named(rivals[0])}"
    else:
        outcome = f"beats every baseline; the closest is {named(rivals[0])}"
    return f"{own['target']}: on the held-out rows, {named(own)} {outcome}."


def _span(rows: Rows) -> dict[str, Any]:
    return {"first": label(rows.periods[0]), "last": label(rows.periods[-1]), "rows": len(rows)}


def _by_period(rows: Rows, **more: np.ndarray) -> Records:
    columns = {"actual": rows.targets.to_numpy(), **more}
    return [
        {"time": label(period), "target": target}
        | {name: values[row, column] for name, values in columns.items()}
        for column, target in enumerate(rows.targets.columns)
        for row, period in enumerate(rows.periods)
    ]


def _blend(method: Method) -> Records:
    return [
        {
            "member": member,
            "target": target,
            "backtest_mae": method.member_errors[row, column],
            "weight": method.weights[row, column],
        }
        for column, target in enumerate(method.rows.targets.columns)
        for row, member in enumerate(method.members)
        if len(method.members) > 1
    ]


def _networks(method: Method) -> Records:
    return [
        {
            "name": name,
            "hidden": member.ensemble.hidden_sizes,
            "search": _curve(member.ensemble.search_curves),
            "training": _curve(member.ensemble.training_curves),
        }
        for name, member in method.members.items()
        if isinstance(member, Model)
    ]


def _curve(by_seed: tuple) -> Records:
    """The median over seeds. One that stopped early keeps its last loss."""
    losses = pd.concat([pd.Series(curve) for curve in by_seed], axis=1).ffill().median(axis=1)
    steps = np.linspace(0, len(losses) - 1, min(len(losses), CURVE_POINTS)).round().astype(int)
    return [{"step": step, "loss": losses[step]} for step in steps]


def _notes(method: Method, futures: dict[str, pd.DataFrame], drivers: Records) -> list[str]:
    """What a reader should know before leaning on the figures."""
    used = method.rows.factors
    notes = ["No factor is in use: the method goes by the targets' own past."] * used.empty
    base, *others = futures.values()
    notes += [
        f"A scenario sets '{name}', which was not selected, and so changes nothing."
        for name in base.columns.difference(used.columns)
        if any(not future[name].equals(base[name]) for future in others)
    ]
    if others and any(recipe.form == "changes" for recipe in method.recipes.values()):
        notes.append(
            "On changes, a driver counts only as far as the past bears it out, and its growth is "
            "capped near the range seen so far: scenarios may lie closer together than you expect."
        )
    return notes + [
        f"The residuals of '{driver['factor']}' fail the white-noise test "
        f"(p = {driver['white_noise_p']:.3f}): consider giving its future as a scenario."
        for driver in drivers
        if driver["white_noise_p"] < SIGNIFICANCE
    ]
