"""From days of flows to the table that the network and the correction read."""

from typing import NamedTuple

import numpy as np

from app.demand import correction, cues, features
from app.demand.classic import Classic
from app.demand.days import Days, past
from app.demand.fitting import Table
from app.demand.level import Levels
from app.demand.outlook import Outlook, Rows, View
from app.demand.usual import Memory, shapes_on


class Description(NamedTuple):
    table: Table
    outlook: Outlook
    usual: Memory | Classic  # as it stands on the last origin's morning


def describe(usual: Memory | Classic, days: Days, rows: Rows) -> Description:
    """Each row is described by the flows before its origin alone."""
    mornings = np.flatnonzero(np.bincount(rows.origin // days.steps))
    recent = past(days.flow.astype(np.float32), mornings)  # by morning, age and step
    if isinstance(usual, Classic):
        flows = usual.flows(days)
        view = View.of(Outlook.of(days, mornings, recent, past(flows, mornings, 0)), rows)
        table = _table(view, rows, flows[view.day, view.step], features.leads(view), {})
        return Description(table, view.outlook, usual)

    shapes, last_levels, memory = shapes_on(usual, days, mornings)
    roles = past(days.roles, mornings, 0)
    past_shapes = shapes[np.arange(len(mornings))[:, None], 0, roles]  # laid out as `recent`
    levels = Levels.of(recent[:, 1:], past_shapes[:, 1:], last_levels)
    passed = (levels.own - levels.held)[..., None] * past_shapes[:, 1:]
    outlook = Outlook.of(days, mornings, recent, levels.now[:, None, None] * past_shapes, passed)

    view = View.of(outlook, rows)
    opinions = shapes[view.morning, :, view.role, view.step]
    shape, reasons = opinions[:, 0], cues.of(view, opinions, past_shapes, levels)
    inputs = features.inputs(view, shape, reasons)
    table = _table(view, rows, levels.now[view.morning] * shape, inputs, reasons)
    return Description(table, outlook, memory)


def _table(
    view: View, rows: Rows, usual: np.ndarray, inputs: dict[str, np.ndarray], reasons: cues.Cues
) -> Table:
    def columns(named: dict[str, np.ndarray], largest: float) -> np.ndarray:
        table = np.array(list(named.values()), np.float32).reshape(len(named), len(usual))
        return np.clip(table.T, -largest, largest, order="C")

    terms = correction.terms(view.outlook, rows) / view.spread[:, None]
    return Table(
        usual,
        view.spread,
        columns(inputs, features.LARGEST),
        columns(reasons, cues.LARGEST),
        terms.astype(np.float32),
    )
