"""Train a zone's model, and validate it on days that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, MINUTE, SLOT, Duration, Instant, slot_of
from app.forecasting.config import DEFAULTS, ForecastConfig
from app.forecasting.days import reporting_step, tabulate
from app.forecasting.model import MODELS, FourWeekMean, Method, Model
from app.forecasting.samples import TrainingSet
from app.metering import zone
from app.metering.zone_data import ZoneData

TRAINING_SPAN: Duration = 735 * DAY
LEAST_READINGS = 40 * HOUR  # usable: two days, less what cleaning may take


@dataclass(frozen=True)
class Trained:
    model: Model
    passed_validation: bool
    report: dict[str, Any]


def train(
    data: ZoneData,
    until: Instant,
    *,
    method: Method = "default",
    seed: int = 0,
    config: ForecastConfig = DEFAULTS,
) -> Trained:
    """Fit a model to the readings before `until`. The same readings and seed give the same one.

    It passes validation unless the four-week mean was far better on the held-out days.
    """
    data, rng = data.between(until - TRAINING_SPAN, until), np.random.default_rng(seed)
    demand = training_demand(data, until)
    training = TrainingSet.draw(tabulate(data, demand, reporting_step(demand)), config, rng)
    model, flow = MODELS[method].fit(training, rng)
    _, baseline = FourWeekMean.fit(training, rng)

    # Both are clipped at zero, or no model of a zone whose nights run backwards would pass.
    actual, compared = training.actual[training.held_out], ~np.isnan(baseline)
    error = _percent_error(flow[compared], actual[compared])
    baseline_error = _percent_error(np.maximum(baseline[compared], 0), actual[compared])
    factor, points = config.validation_tolerance
    passed = error <= factor * baseline_error + points
    held_out, verdict = round(training.holdout_days, 1), "" if passed else ", which is far better"
    report = {
        "method": method,
        "days": round(_usable(demand) / DAY, 1),
        "step_minutes": model.step // MINUTE,
        "hidden": model.hidden_units,
        "removed": _removed_shares(demand),
        "holdout": {"days": held_out, "error": error, "baseline_error": baseline_error},
        "sound": passed,
        "reason": f"On the {held_out:g} latest days, held out, its error was {error:.1f}% and "
        f"that of a four-week mean {baseline_error:.1f}%{verdict}.",
    }
    return Trained(model, passed, report)


def training_demand(data: ZoneData, until: Instant) -> zone.Demand:
    """The cleaned demand before `until`. Raises `NotReady` if no model could learn from it."""
    newest = zone.newest(data)
    if newest is None:
        raise _too_little(0)
    demand = zone.demand(data, slot_of(zone.oldest(data)), slot_of(min(until, newest + HOUR)))
    if (usable := _usable(demand)) < LEAST_READINGS:
        raise _too_little(usable, stuck=bool(np.any(demand.flag == zone.Flag.FLAT)))
    if np.nanmedian(demand.used) < 0:  # it would be forecast as zeros
        raise NotReady(
            "The zone's demand is negative most of the time. If a meter is fitted backwards or "
            "measures an outflow, change the sign of its coefficient in the zone's `meters`."
        )
    return demand


def _usable(demand: zone.Demand) -> Duration:
    return SLOT * int(np.count_nonzero(~np.isnan(demand.used)))


def _percent_error(flow: np.ndarray, actual: np.ndarray) -> float:
    """The absolute error in per cent of the flow (WAPE)."""
    return round(
        100 * float(np.abs(flow - actual).sum()) / max(float(np.abs(actual).sum()), 1e-3), 2
    )


def _removed_shares(demand: zone.Demand) -> dict[str, float]:
    flags = demand.flag[~np.isnan(demand.flow)]
    return {
        flag.name.lower(): round(float(np.mean(flags == flag)), 5)
        for flag in zone.Flag
        if flag not in (zone.Flag.USED, zone.Flag.GAP)
    }


def _too_little(usable: Duration, *, stuck: bool = False) -> NotReady:
    why = "Those that keep one value for hours are left out, as from a stuck meter. " * stuck
    return NotReady(
        f"Training needs two days of usable readings, and there are {usable / HOUR:.0f} hours. "
        f"{why}Send more readings, or load the zone's history."
    )
