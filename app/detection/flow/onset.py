"""The search for a new high or low flow, and the baseline that it starts with."""

from collections.abc import Sequence

import numpy as np

from app.core.time import SLOT, Instant, Period
from app.detection.alert import EVENT_KINDS, SHIFT_AFTER, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.flow import allowances, baseline
from app.detection.flow.change_points import find_onset
from app.detection.flow.reference import LEAD, ReferenceForecast
from app.detection.measured import MeasuredFlow


def first_event(
    reference: ReferenceForecast,
    alerts: list[Alert],
    measured: MeasuredFlow,
    neighbours: Sequence[MeasuredFlow],
    period: Period,
    config: DetectionConfig,
) -> tuple[Alert, Instant] | None:
    """The period's first new event, and the end of the step that decided it."""
    since, until = period
    step, steps = reference.resolution.step, reference.steps(since - LEAD, until)
    edges, skip = reference.edges[steps], reference.steps(since, until).start - steps.start
    residuals = _residuals(reference, alerts, measured, since, config)
    repairs = allowances.repairs(residuals, reference, alerts, measured.timezone, config)
    allowance, repaired = repairs.allowance[:, steps].copy(), repairs.done[steps]
    # A fall to the level of the last weeks, as when a heat wave ends, is no loss of supply.
    allowance[0] = np.maximum(allowance[0], reference.surplus * reference.expected[steps])
    scale = reference.scale_at(edges, measured.timezone)
    theirs = reference.neighbour_residuals(neighbours)[:, steps]
    onset = find_onset(residuals[steps] + repaired, theirs, scale, allowance, skip, config)
    if not onset:
        return None
    began, decided = int(edges[onset.began]), int(edges[onset.decided]) + step
    raised = max(measured.decided_at(decided), began)
    event = Alert("high_flow" if onset.upward else "low_flow", began, raised)

    before = reference.steps(began - config.bias_window, began)
    day, side = reference.steps(began, began + SHIFT_AFTER), int(onset.upward)
    if repairs.allowance[side, steps][onset.decided]:  # it has gone past the level before a shift
        flows = repairs.levels[side, day]
    elif repaired[onset.began]:  # it comes on top of what is left of one
        left = residuals + reference.expected - repairs.levels[0]
        flows = repairs.levels[0, day] + np.median(np.nan_to_num(left[before]))
    else:  # the residual just before it is the forecast's bias, and is taken to fade
        fading = 0.5 ** ((reference.edges[day] - began) / config.bias_half_life)
        flows = reference.expected[day] + np.median(np.nan_to_num(residuals[before])) * fading
    baseline.extend(event, flows.repeat(step // SLOT))
    excess = baseline.excess(event, [], measured, began, decided)
    event.first_size = event.raised_size = event.sign * abs(float(np.nanmedian(excess)))
    return event, decided


def _residuals(
    reference: ReferenceForecast,
    alerts: list[Alert],
    measured: MeasuredFlow,
    since: Instant,
    config: DetectionConfig,
) -> np.ndarray:
    """NaN where a meter was stuck, and in events that are over: a burst's end is no low flow."""
    edges, step = reference.edges, reference.resolution.step
    residuals = reference.residuals(measured)
    at_rest = residuals[allowances.rest_starts(edges, step, measured, config)]
    residuals = residuals.clip(np.minimum(at_rest, 0), np.maximum(at_rest, 0))
    for alert in of_kind(alerts, *EVENT_KINDS, "meter_stuck"):
        if alert.ended and alert.raised <= since and not alert.accepted:
            residuals[reference.steps(alert.began, alert.ended)] = np.nan
    return allowances.without_habits(residuals, edges, alerts, measured.timezone, config)
