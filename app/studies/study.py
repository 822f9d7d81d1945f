"""A whole study: choose factors, fit, score on held-out rows beside baselines, and forecast."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_args

import numpy as np

from app.studies import result
from app.studies.baselines import baselines
from app.studies.factors import Grades
from app.studies.forecast import forecast
from app.studies.method import Method
from app.studies.model import Model
from app.studies.options import Options
from app.studies.recipes import PLAIN, Select
from app.studies.result import Records
from app.studies.rows import Predictor, predict_rows
from app.studies.scenarios import bounds, scenarios
from app.studies.scores import scores, verdict
from app.studies.table import Table

SEEDS = 10
STEPS = 5  # three choices of factors, the baselines, the forecast


def run_study(
    table: Table, options: Options, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """The result that docs/studies.md describes. A figure that is not defined is NaN."""
    name, recipes = options.method()
    select = next(iter(recipes.values())).select
    futures = scenarios(table, options.scenario)
    limits = bounds(table.rows.factors, options.bound)
    seeds = range(options.seed, options.seed + SEEDS)
    training, held_out = table.rows[: table.split], table.rows[table.split :]
    grades = Grades(training)

    @cache
    def fit(*factors: str) -> Method:
        return Method(recipes, training.using(list(factors)), seeds)

    def score(predictor: Predictor, factors: list[str], /, **labels: Any) -> Records:
        predicted = predict_rows(predictor, held_out.using(factors))
        return [labels | row for row in scores(predicted, held_out.targets)]

    selections: Records = []
    for done, way in enumerate(get_args(Select), 1):
        passed = grades.passed(way)
        selections += score(fit(*passed), passed, select=way, factors=passed)
        progress(done, STEPS)

    used = grades.passed(select)
    method = fit(*used)
    own = score(method, used, method=name)
    rivals: dict[str, Predictor] = {
        "plain BP": Model(PLAIN, training, seeds),
        **baselines(training),
    }
    errors = [
        row
        for rival, predictor in rivals.items()
        for row in score(predictor, grades.passed("given"), method=rival)
    ]
    progress(4, STEPS)

    points: Records = []
    drivers: Records = []
    if len(table.future):
        final = Method(recipes, table.rows.using(used), seeds)
        points, drivers = forecast(final, futures, limits, np.random.default_rng(options.seed))
    predicted = predict_rows(method, held_out.using(used)).mean(0)
    return {
        "method": name,
        "time": table.time,
        "targets": list(training.targets.columns),
        "seeds": SEEDS,
        "trained": result.span(training),
        "tested": result.span(held_out),
        "verdicts": [verdict(row, errors) for row in own],
        "notes": table.notes + result.notes(method, futures, drivers),
        "errors": own + errors,
        "selections": selections,
        "factors": result.factors(grades, used),
        "blend": result.blend(method),
        "networks": result.networks(method),
        "history": result.by_row(training),
        "test": result.by_row(held_out, predicted=predicted),
        "drivers": drivers,
        "forecast": points,
    }
