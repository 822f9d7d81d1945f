"""What was known on each morning: the usual flow, and how recent days strayed from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.demand.curves import smooth
from app.demand.days import Days, past
from app.demand.time import HOUR


@dataclass(frozen=True)
class Rows:
    """Pairs of positions: the flow at `target`, foreseen from the flows before `origin`."""

    origin: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class Outlook:
    """Arrays have a row for each morning. Only age 0 holds anything of that morning's own day."""

    days: Days
    mornings: np.ndarray
    errors: np.ndarray  # by age and step; 0 where not known
    known: np.ndarray  # likewise
    spread: np.ndarray  # the size of an error, by step

    @classmethod
    def of(cls, days: Days, mornings: np.ndarray, usual: np.ndarray) -> Self:
        """`usual` is what each morning would expect of the days before it, by age and step."""
        flow = past(days.flow.astype(np.float32), mornings)
        known = ~np.isnan(flow)
        errors = np.where(known, flow - usual, 0)
        size, seen = np.abs(errors[:, 1:]).sum(1), known[:, 1:].sum(1, dtype=np.float32)
        level = np.abs(usual).mean((1, 2))
        overall = ((size.mean(1) + 0.03 * level) / np.maximum(seen.mean(1) - 1, 0.2))[:, None]
        spread = (smooth(size, 2 * HOUR) + 3 * overall) / (smooth(seen, 2 * HOUR) + 3)
        return cls(days, mornings, errors, known, np.maximum(spread, 1e-6))

    def locate(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row: its place among the mornings, and its target's day and step."""
        steps = self.days.steps
        return np.searchsorted(self.mornings, rows.origin // steps), *np.divmod(rows.target, steps)
