"""Samples, and the random draw of them that keeps the cost of training from growing."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from app.forecasting.config import ForecastConfig
from app.forecasting.days import Days


class Samples(NamedTuple):
    """Pairs of positions in `Days`: the flow at `target`, forecast from those before `origin`."""

    origin: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class TrainingSet:
    """What a method is fitted to.

    Attributes:
        samples: In random order. The flow at every target is known.
        actual: Those flows in m3/h, shape (samples,).
        weeks: Every step of some whole weeks, one after the other, known or not.
        cut: The position at which the held-out days begin.
        known_days: The length of the known flows, in days.
        holdout_days: The length of those from `cut` on.
    """

    days: Days
    config: ForecastConfig
    samples: Samples
    actual: np.ndarray
    weeks: Samples
    cut: int
    known_days: float
    holdout_days: float

    @classmethod
    def draw(cls, days: Days, config: ForecastConfig, rng: np.random.Generator) -> Self:
        """Draw origins from the whole history, each with a lead of up to a week."""
        known = np.flatnonzero(~np.isnan(days.flow.ravel()))
        origins, lead = _candidate_origins(days, known, config), _draw_leads(days, config, rng)
        origin = rng.choice(origins, len(lead))
        # Short leads favour recent origins: a meter's jitter changes, while seasons come back.
        age = (origins[-1] - origins) / days.steps
        recency = config.least_origin_weight + 0.5 ** (age / config.origin_half_life)
        short = lead * days.step < config.short_lead
        origin[short] = rng.choice(origins, short.sum(), p=recency / recency.sum())
        kept = np.isin(origin + lead, known, kind="table")
        samples = Samples(origin[kept], (origin + lead)[kept])

        held_out = min(config.holdout_days * days.steps, len(known) // 5)
        actual, cut = days.flow.ravel()[samples.target], known[-held_out]
        lengths = len(known) / days.steps, held_out / days.steps
        return cls(
            days, config, samples, actual, _draw_weeks(days, origins, config, rng), cut, *lengths
        )

    @property
    def samples_and_weeks(self) -> Samples:
        """Both, in that order, so that their features are built in one pass."""
        return Samples(*np.hstack([self.samples, self.weeks]))

    @property
    def held_out(self) -> np.ndarray:
        """Which samples lie wholly within the held-out days."""
        return self.samples.origin >= self.cut


def _candidate_origins(days: Days, known: np.ndarray, config: ForecastConfig) -> np.ndarray:
    # A profile needs a day behind it: a whole one, unless the history is too short for that.
    first_day = known[min(days.steps, len(known) // 4)] // days.steps + 1
    first = min(first_day * days.steps, known[len(known) // 2])  # well before the held-out days
    origins = known[known + 1 >= first] + 1
    # Each origin day costs a residual history, so a long history offers only some of them.
    age = origins[-1] // days.steps - origins // days.steps
    stride = 1 + len(known) // config.dense_steps
    return origins[(age <= config.dense_days) | (age % stride == 0)]


def _draw_weeks(
    days: Days, origins: np.ndarray, config: ForecastConfig, rng: np.random.Generator
) -> Samples:
    steps = 7 * days.steps
    count = max(config.sample_count // steps, config.least_weeks)
    # One from each equal part of the history, so that few of them overlap.
    origin = origins[((np.arange(count) + rng.random(count)) * len(origins) / count).astype(int)]
    return Samples(origin.repeat(steps), (origin[:, None] + np.arange(steps)).ravel())


def _draw_leads(days: Days, config: ForecastConfig, rng: np.random.Generator) -> np.ndarray:
    """In steps. Some are spread evenly over the week, and the rest crowd into its first hours."""
    crowded = rng.random(config.sample_count) < config.crowded_share
    share, week = rng.random(config.sample_count), 7 * days.steps
    return np.where(crowded, week ** (share**config.lead_crowding) - 1, week * share).astype(int)
