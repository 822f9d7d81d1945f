"""Train a zone's model, and judge it on days that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, MINUTE, SLOT, Duration, Instant, slot_of
from app.forecasting.baseline import four_week_mean
from app.forecasting.classic import Classic
from app.forecasting.days import Days, reporting_step, tabulate
from app.forecasting.features.design_matrix import describe
from app.forecasting.features.residuals import Rows
from app.forecasting.features.seasonal_profile import Memory
from app.forecasting.fitting import HIDDEN, fit, widened
from app.forecasting.model import Method, Model
from app.forecasting.sampling import sample
from app.metering import zone
from app.metering.zone_data import ZoneData

TRAINING_SPAN: Duration = 735 * DAY
LEAST = 40 * HOUR  # of usable readings: two days, less what cleaning may take
FIRST_STEPS, FINAL_STEPS = 300, 600  # of Adam: without the held-out days, and with them
HOLDOUT_DAYS, HOLDOUT_PART = 14, 5  # or that part of a shorter history
# A fortnight is a small sample, and in a quiet one a good model only ties with the baseline.
TOLERANCE, SLACK = 1.25, 1.0  # a factor, and points of error


@dataclass(frozen=True)
class Trained:
    model: Model
    sound: bool
    report: dict[str, Any]


def train(data: ZoneData, until: Instant, *, method: Method = "default", seed: int = 0) -> Trained:
    data = data.between(until - TRAINING_SPAN, until)
    newest = zone.newest(data)
    if newest is None:
        raise _too_little(0)
    demand = zone.demand(data, slot_of(zone.oldest(data)), slot_of(min(until, newest + HOUR)))
    usable = SLOT * int(np.count_nonzero(~np.isnan(demand.used)))
    if usable < LEAST:
        raise _too_little(usable, stuck=bool(np.any(demand.flag == zone.Flag.FLAT)))
    if np.nanmedian(demand.used) < 0:  # it would be forecast as zeros
        raise NotReady(
            "The zone's demand is negative most of the time. If a meter is fitted backwards or "
            "measures an outflow, change the sign of its coefficient in the zone's `meters`."
        )
    days = tabulate(data, demand, reporting_step(demand))
    model, holdout = _learn(days, method, np.random.default_rng(seed))

    error, baseline = holdout["error"], holdout["baseline_error"]
    sound = bool(error <= TOLERANCE * baseline + SLACK)
    report = {
        "method": method,
        "days": round(usable / DAY, 1),
        "step_minutes": days.step // MINUTE,
        "hidden": model.usual.hidden if isinstance(model.usual, Classic) else HIDDEN,
        "removed": _removed(demand),
        "holdout": holdout,
        "sound": sound,
        "reason": f"On the {holdout['days']:g} latest days, held out, its error was {error:.1f}% "
        f"and that of a four-week mean {baseline:.1f}%{'' if sound else ', which is far better'}.",
    }
    return Trained(model, sound, report)


def _learn(days: Days, method: Method, rng: np.random.Generator) -> tuple[Model, dict[str, float]]:
    """Fit without the latest days, mark that fit on them, and then train on with all days."""
    known = np.flatnonzero(~np.isnan(days.flow.ravel()))
    held = min(HOLDOUT_DAYS * days.steps, len(known) // HOLDOUT_PART)
    cut, length = known[-held], len(known) / days.steps  # a position, and days
    rows = sample(days, known, rng)
    actual = days.flow.ravel()[rows.target]
    earlier, later = rows.target < cut, rows.origin >= cut

    blank = Classic.fit(days, cut, rng) if method == "classic" else Memory.blank(days.steps)
    table, _, usual = describe(blank, days, rows)
    first = fit(table.rows(earlier), actual[earlier], length, days.steps, rng, steps=FIRST_STEPS)
    flow = Model(days.step, usual, *first).predict(table.rows(later)).flow
    baseline = four_week_mean(days, Rows(rows.origin[later], rows.target[later]))
    holdout = {"days": round(held / days.steps, 1)} | _marks(flow, actual[later], baseline)

    if isinstance(blank, Classic):
        table, _, usual = describe(Classic.fit(days, days.flow.size, rng, blank.hidden), days, rows)
    weights, coefficients = fit(
        table, actual, length, days.steps, rng, steps=FINAL_STEPS, start=first
    )
    return Model(days.step, usual, widened(weights, table, length), coefficients), holdout


def _marks(flow: np.ndarray, actual: np.ndarray, baseline: np.ndarray) -> dict[str, float]:
    """In per cent of the flow, over the rows for which there is a baseline."""
    marked = ~np.isnan(baseline)
    size = max(float(np.abs(actual[marked]).sum()), 1e-3)

    def error(guess: np.ndarray) -> float:
        return round(100 * float(np.abs(guess - actual)[marked].sum()) / size, 2)

    # Both are held at zero, or no model of a zone whose nights run backwards would be sound.
    return {"error": error(flow), "baseline_error": error(np.maximum(baseline, 0))}


def _removed(demand: zone.Demand) -> dict[str, float]:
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
