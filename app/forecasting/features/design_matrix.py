"""From days of flows to the table that the network and the correction read."""

from typing import NamedTuple

import numpy as np

from app.forecasting import correction
from app.forecasting.classic import Classic
from app.forecasting.days import Days, past
from app.forecasting.features import gating, regressors
from app.forecasting.features.level import Levels
from app.forecasting.features.residuals import Outlook, Rows, View
from app.forecasting.features.seasonal_profile import Memory, shapes_on
from app.forecasting.fitting import Table


class Schema(NamedTuple):
    table: Table
    outlook: Outlook
    usual: Memory | Classic  # as it stands on the last origin's morning


def describe(usual: Memory | Classic, days: Days, rows: Rows) -> Schema:
    """Each row is described by the flows before its origin alone."""
    mornings = np.flatnonzero(np.bincount(rows.origin // days.steps))
    recent = past(days.flow.astype(np.float32), mornings)  # by morning, age and step
    if isinstance(usual, Classic):
        flows = usual.flows(days)
        view = View.of(Outlook.of(days, mornings, recent, past(flows, mornings, 0)), rows)
        table = _table(view, rows, flows[view.day, view.step], gating.leads(view), {})
        return Schema(table, view.outlook, usual)

    shapes, last_levels, memory = shapes_on(usual, days, mornings)
    roles = past(days.roles, mornings, 0)
    past_shapes = shapes[np.arange(len(mornings))[:, None], 0, roles]  # laid out as `recent`
    levels = Levels.of(recent[:, 1:], past_shapes[:, 1:], last_levels)
    passed = (levels.own - levels.held)[..., None] * past_shapes[:, 1:]
    outlook = Outlook.of(days, mornings, recent, levels.now[:, None, None] * past_shapes, passed)

    view = View.of(outlook, rows)
    opinions = shapes[view.morning, :, view.role, view.step]
    shape, reasons = opinions[:, 0], regressors.of(view, opinions, past_shapes, levels)
    inputs = gating.inputs(view, shape, reasons)
    table = _table(view, rows, levels.now[view.morning] * shape, inputs, reasons)
    return Schema(table, outlook, memory)


def _table(
    view: View,
    rows: Rows,
    usual: np.ndarray,
    inputs: dict[str, np.ndarray],
    reasons: regressors.Cues,
) -> Table:
    def columns(named: dict[str, np.ndarray], largest: float) -> np.ndarray:
        table = np.array(list(named.values()), np.float32).reshape(len(named), len(usual))
        return np.clip(table.T, -largest, largest, order="C")

    terms = correction.terms(view.outlook, rows) / view.spread[:, None]
    return Table(
        usual,
        view.spread,
        columns(inputs, gating.LARGEST),
        columns(reasons, regressors.LARGEST),
        terms.astype(np.float32),
    )
