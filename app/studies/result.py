"""The parts of a study's result, as plain records."""

from typing import Any

import numpy as np
import pandas as pd

from app.studies.factors import Grades
from app.studies.method import Method
from app.studies.model import Model
from app.studies.periods import label
from app.studies.rows import Rows

Records = list[dict[str, Any]]
CURVE_POINTS = 100


def span(rows: Rows) -> dict[str, Any]:
    return {"first": label(rows.periods[0]), "last": label(rows.periods[-1]), "rows": len(rows)}


def by_row(rows: Rows, **more: np.ndarray) -> Records:
    columns = {"actual": rows.targets.to_numpy(), **more}
    return [
        {"time": label(period), "target": target}
        | {name: values[row, column] for name, values in columns.items()}
        for column, target in enumerate(rows.targets.columns)
        for row, period in enumerate(rows.periods)
    ]


def factors(grades: Grades, used: list[str]) -> Records:
    return [
        {
            "factor": factor,
            "target": target,
            "gra": grades.gra.loc[factor, target],
            "lasso": grades.lasso.loc[factor, target],
            "used": factor in used,
        }
        for target in grades.gra.columns
        for factor in grades.gra[target].sort_values(ascending=False).index
    ]


def blend(method: Method) -> Records:
    if len(method.members) == 1:
        return []
    return [
        {
            "member": member,
            "target": target,
            "backtest_mae": method.member_errors[row, column],
            "weight": method.weights[row, column],
        }
        for column, target in enumerate(method.rows.targets.columns)
        for row, member in enumerate(method.members)
    ]


def networks(method: Method) -> Records:
    return [
        {
            "name": name,
            "hidden": member.trained.hidden_sizes,
            "search": _curve(member.trained.search_curves),
            "training": _curve(member.trained.training_curves),
        }
        for name, member in method.members.items()
        if isinstance(member, Model)
    ]


def _curve(by_seed: list[list[float]]) -> Records:
    """The median over seeds. One that stopped early keeps its last loss."""
    losses = pd.concat([pd.Series(curve) for curve in by_seed], axis=1).ffill().median(axis=1)
    steps = np.linspace(0, len(losses) - 1, min(len(losses), CURVE_POINTS)).round().astype(int)
    return [{"step": step, "loss": losses[step]} for step in steps]


def notes(method: Method, futures: dict[str, pd.DataFrame], drivers: Records) -> list[str]:
    """What a reader should know before leaning on the figures."""
    used = method.rows.factors
    said = ["No factor is in use: the method goes by the targets' own past."] * used.empty
    base, *others = futures.values()
    said += [
        f"A scenario sets '{name}', which was not selected, and so changes nothing."
        for name in base.columns.difference(used.columns)
        if any(not future[name].equals(base[name]) for future in others)
    ]
    if others and any(recipe.form == "changes" for recipe in method.recipes.values()):
        said.append(
            "On changes, a driver counts only as far as the past bears it out, and its growth is "
            "capped near the range seen so far: scenarios may lie closer together than you expect."
        )
    return said + [
        f"The residuals of '{driver['factor']}' fail the white-noise test "
        f"(p = {driver['white_noise_p']:.3f}): consider giving its future as a scenario."
        for driver in drivers
        if driver["white_noise_p"] < 0.05
    ]
