"""Train a zone's model, and validate it on days that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, MINUTE, SLOT, Duration, Instant, moment_of, slot_of
from app.forecasting.config import DEFAULTS, ForecastConfig
from app.forecasting.days import Days, reporting_step, tabulate
from app.forecasting.model import MODELS, FourWeekMean, Method, Model
from app.forecasting.samples import TrainingSet
from app.metering import zone
from app.metering.zone_data import ZoneData

TRAINING_SPAN: Duration = 735 * DAY
LEAST_READINGS = 40 * HOUR  # usable: two days, less what cleaning may take
LONGEST_DAILY_GAP: Duration = 4 * HOUR  # up to which the profile is interpolated
LEAST_REGULAR_DAYS = 3
RARELY = 0.1  # of the days on which the best known time of day has a reading
COUNTER_RISES = 15  # to each fall
COUNTER_RESET = 0.1  # of its reading: the most that is left just after
FAR_BETTER = ", which is far better"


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

    It passes validation unless the four-week mean was far better on the held-out days, step by
    step or in their volume.
    """
    data, rng = data.between(until - TRAINING_SPAN, until), np.random.default_rng(seed)
    demand = training_demand(data, until)
    days = tabulate(data, demand, reporting_step(demand))
    _refuse_daily_gap(days)
    training = TrainingSet.draw(days, config, rng)
    model, predicted = MODELS[method].fit(training, rng)
    baseline = FourWeekMean.fit(training, rng)[1].flow

    compared = ~np.isnan(baseline)
    actual, baseline = training.actual[training.held_out][compared], baseline[compared]
    error = _percent(np.abs(predicted.p50[compared] - actual), actual)
    baseline_error = _percent(np.abs(baseline - actual), actual)
    bias = _percent(predicted.flow[compared] - actual, actual)
    baseline_bias = _percent(baseline - actual, actual)
    factor, points = config.validation_tolerance
    accurate = error <= factor * baseline_error + points
    adds_up = abs(bias) <= factor * abs(baseline_bias) + config.volume_tolerance
    passed, held_out = accurate and adds_up, round(training.holdout_days, 1)
    report = {
        "method": method,
        "days": round(_usable(demand) / DAY, 1),
        "step_minutes": model.step // MINUTE,
        "hidden": model.hidden_units,
        "removed": _removed_shares(demand),
        "holdout": {
            "days": held_out,
            "error": error,
            "baseline_error": baseline_error,
            "bias": bias,
            "baseline_bias": baseline_bias,
        },
        "sound": passed,
        "reason": f"On the {held_out:g} latest days, held out, its error was {error:.1f}% and "
        f"that of a four-week mean {baseline_error:.1f}%{'' if accurate else FAR_BETTER}. "
        f"Its volume was off by {bias:+.1f}% and that mean's by {baseline_bias:+.1f}%"
        f"{'' if adds_up else FAR_BETTER}.",
    }
    return Trained(model, passed, report)


def training_demand(data: ZoneData, until: Instant) -> zone.Demand:
    """The cleaned demand before `until`. Raises `NotReady` if no model could learn from it."""
    newest = zone.newest(data)
    if newest is None:
        raise _too_little(0)
    demand = zone.demand(data, slot_of(zone.oldest(data)), slot_of(min(until, newest + HOUR)))
    if (usable := _usable(demand)) < LEAST_READINGS:
        raise _too_little(usable, stuck=bool(np.isin(demand.flag, zone.STUCK_OR_ZERO).any()))
    if np.nanmedian(demand.used) < 0:
        raise NotReady(
            "The zone's demand is negative most of the time. If a meter is fitted backwards or "
            "measures an outflow, change the sign of its coefficient in the zone's `meters`."
        )
    _refuse_counters(data)
    return demand


def _refuse_counters(data: ZoneData) -> None:
    """Raise `NotReady` if a running total is taken for flows or volumes. It may be reset daily."""
    for series in data.meter_series:
        if series.meter.kind in ("flow", "volume") and _is_running_total(series.values):
            raise NotReady(
                f"The readings of {series.meter.id!r} hardly ever fall, as those of a running "
                f"total. Give it the kind `totalizer`, and not `{series.meter.kind}`."
            )


def _is_running_total(values: np.ndarray) -> bool:
    """A flow may climb all day too, but it then falls back to a base, and not to nothing."""
    changes = np.diff(values)
    rises, falls = changes[changes > 0], -changes[changes < 0]
    if len(rises) <= COUNTER_RISES * (1 + len(falls)):
        return False
    return falls.sum() < rises.sum() / 2 or np.nanmin(values) < COUNTER_RESET * np.nanmax(values)


def _usable(demand: zone.Demand) -> Duration:
    return SLOT * int(np.count_nonzero(~np.isnan(demand.used)))


def _refuse_daily_gap(days: Days) -> None:
    """Raise `NotReady` if the same long hours are missing day after day. Nothing can fill them."""
    known = ~np.isnan(days.flow)
    seen = known.sum(0)  # days, at each time of day
    if seen.max() < max(LEAST_REGULAR_DAYS, known.any(1).sum() / 2):
        return  # the readings are scattered, or too few to show a habit
    regular = np.flatnonzero(seen >= RARELY * seen.max())
    gaps = np.diff(regular, append=regular[0] + days.steps) - 1
    if (length := gaps.max() * days.step) > LONGEST_DAILY_GAP:
        begins = (regular[gaps.argmax()] + 1) * days.step
        since, until = (f"{moment_of(at, 'UTC'):%H:%M}" for at in (begins, begins + length))
        raise NotReady(
            f"Day after day there are no usable readings from {since} to {until}, so a day's "
            "volume cannot be known. If a meter reports only when its value changes, declare it "
            "with `on_change`, and a `max_gap` longer than that silence. Otherwise send readings "
            "for those hours: zeros, if the supply is off."
        )


def _percent(errors: np.ndarray, actual: np.ndarray) -> float:
    """The errors' sum in per cent of the flows'. Of absolute errors, that is the WAPE."""
    return round(100 * float(errors.sum()) / max(float(np.abs(actual).sum()), 1e-3), 2)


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
