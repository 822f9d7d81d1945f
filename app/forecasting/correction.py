"""The weekday correction: a weighted sum of the last seven days' error curves."""

import numpy as np

from app.core.arrays import ratio
from app.core.calendar import DAY_CLASSES
from app.core.time import HOUR, MINUTE
from app.forecasting.features.residuals import Outlook, Rows
from app.forecasting.smoothing import smooth

AGES = np.arange(1, 8)


def error_curves(outlook: Outlook) -> np.ndarray:
    """By morning, age (yesterday first) and step. Smoothed, since noise does not come back."""
    errors = outlook.lasting[:, : len(AGES)]
    daily = ratio(errors.sum(-1), outlook.known[:, AGES].sum(-1, dtype=np.float32))[..., None]
    return 0.4 * smooth(errors, 30 * MINUTE) + 0.3 * smooth(errors, 2 * HOUR) + 0.3 * daily


def traits(outlook: Outlook, rows: Rows) -> np.ndarray:
    """What a curve's weight is linear in, by row, age and trait. It is the same all day long."""
    days = outlook.days
    today, day = rows.origin // days.steps, rows.target // days.steps
    then = today[:, None] - AGES
    roles, role = days.roles[np.maximum(then, 0)], days.roles[day][:, None]
    # Whether the days are of one kind, how near the target is, and how fresh the curve.
    alike = (DAY_CLASSES[roles] == DAY_CLASSES[role]).astype(np.float32)
    near = (0.5 ** (np.maximum(day - today, 0) / 2)).astype(np.float32)[:, None]
    fresh = (0.5 ** (AGES - 1.0)).astype(np.float32)
    same_weekday = ((day[:, None] - then) % 7 == 0).astype(np.float32)
    even = np.full_like(alike, 1 / 4)  # small, as it counts all seven curves
    by_trait = [even, even * alike, even * near]
    by_trait += [fresh * even * 2, fresh * near, fresh * near * alike, same_weekday]
    return np.stack(by_trait, axis=-1)


def terms(outlook: Outlook, rows: Rows) -> np.ndarray:
    """The correction of each row is these terms times the fitted coefficients."""
    morning, _, step = outlook.locate(rows)
    curves = error_curves(outlook)[morning, :, step]
    return (curves[:, None] @ traits(outlook, rows))[:, 0]
