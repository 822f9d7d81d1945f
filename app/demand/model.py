"""One trained version for a zone, and the one way in which it turns rows into flows."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np

from app.demand import correction, cues, features
from app.demand.classic import Classic
from app.demand.days import Days, past
from app.demand.fitting import Table, quantiles
from app.demand.level import Levels
from app.demand.outlook import Outlook, Rows, View
from app.demand.time import Duration
from app.demand.usual import Memory, shapes_on

Method = Literal["default", "classic"]

FORMAT = 2  # raise it whenever stored numbers would mean something else, as with a new input
DIGITS = 4  # of each stored number: no meter is better


@dataclass(frozen=True)
class Prediction:
    """In m3/h, by row. The flow is base + correction, before it is held at zero."""

    base: np.ndarray
    correction: np.ndarray
    below: np.ndarray  # from the flow down to p10
    above: np.ndarray  # and up to p90

    @property
    def flow(self) -> np.ndarray:
        return np.maximum(self.base + self.correction, 0)

    @property
    def p10(self) -> np.ndarray:
        return np.maximum(self.base + self.correction - self.below, 0)

    @property
    def p90(self) -> np.ndarray:
        return np.maximum(self.base + self.correction + self.above, 0)


@dataclass(frozen=True)
class Model:
    step: Duration
    usual: Memory | Classic
    weights: np.ndarray  # of each member of the ensemble
    coefficients: np.ndarray  # of the correction

    @property
    def method(self) -> Method:
        return "classic" if isinstance(self.usual, Classic) else "default"

    def predict(self, table: Table) -> Prediction:
        offset, below, above = table.spread * quantiles(self.weights, table)
        shift = table.spread * (table.terms @ self.coefficients)
        return Prediction(table.usual + offset, shift, below, above)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "method": self.method} | _plain(asdict(self))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self | None:
        """None if the model was written by a version with other inputs: it must be retrained."""
        if stored.get("format") != FORMAT:
            return None
        usual = Classic if stored["method"] == "classic" else Memory
        parts = {name: _arrays(part) for name, part in stored["usual"].items()}
        weights, coefficients = _arrays(stored["weights"]), _arrays(stored["coefficients"])
        return cls(stored["step"], usual(**parts), weights, coefficients)


def describe(
    usual: Memory | Classic, days: Days, rows: Rows
) -> tuple[Table, Outlook, Memory | Classic]:
    """All that the network and the correction need of each row, from the flows before its origin.

    Also return the outlook behind that, and `usual` as it stands on the last origin's morning.
    """
    mornings = np.flatnonzero(np.bincount(rows.origin // days.steps))
    recent = past(days.flow.astype(np.float32), mornings)
    if isinstance(usual, Classic):
        flows = usual.flows(days)
        outlook = Outlook.of(days, mornings, recent, past(flows, mornings, 0))
        view = View.of(outlook, rows)
        expected, hints, inputs = flows[view.day, view.step], {}, features.leads(view)
    else:
        shapes, last_levels, usual = shapes_on(usual, days, mornings)
        then = shapes[np.arange(len(mornings))[:, None], 0, past(days.roles, mornings, 0)]
        levels = Levels.of(recent[:, 1:], then[:, 1:], last_levels)
        passed = (levels.own - levels.held)[..., None] * then[:, 1:]
        outlook = Outlook.of(days, mornings, recent, levels.now[:, None, None] * then, passed)
        view = View.of(outlook, rows)
        shape = shapes[view.morning, :, view.role, view.step]
        hints = cues.of(view, shape, then, levels)
        expected = levels.now[view.morning] * shape[:, 0]
        inputs = features.inputs(view, shape[:, 0], hints)
    terms = correction.terms(outlook, rows) / view.spread[:, None]
    columns = _columns(inputs, view, features.LARGEST), _columns(hints, view, cues.LARGEST)
    return Table(expected, view.spread, *columns, terms.astype(np.float32)), outlook, usual


def _columns(named: dict[str, np.ndarray], view: View, largest: float) -> np.ndarray:
    table = np.array(list(named.values()), np.float32).reshape(len(named), len(view.day))
    return np.clip(table.T, -largest, largest, order="C")


def _plain(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _plain(value) for name, value in part.items()}
    if isinstance(part, np.ndarray):
        return _plain(part.tolist())
    if isinstance(part, list):
        return [_plain(value) for value in part]
    return float(f"{part:.{DIGITS}g}") if isinstance(part, float) else part


def _arrays(part: Any) -> Any:
    return np.array(part) if isinstance(part, list) else part
