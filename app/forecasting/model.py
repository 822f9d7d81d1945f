"""One trained version for a zone: how it turns a table into flows, and how it is stored."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np

from app.core.time import Duration
from app.forecasting.classic import Classic
from app.forecasting.features.seasonal_profile import Memory
from app.forecasting.fitting import Table, quantiles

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
