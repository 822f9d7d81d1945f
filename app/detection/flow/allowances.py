"""The parts of a residual that are no event: a meter at rest, a new habit, and a repair.

Flows and residuals are in m3/h, and all arrays are by step.
"""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import medians
from app.core.time import DAY, SLOT, WEEK, Duration, local_time
from app.detection.alert import FLOW_KINDS, Alert, of_kind, standing
from app.detection.config import DetectionConfig
from app.detection.flow import baseline
from app.detection.flow.reference import LEAD, ReferenceForecast
from app.detection.measured import MeasuredFlow
from app.metering.cleaning.flat import longest_rest


def rest_starts(
    edges: np.ndarray, step: Duration, measured: MeasuredFlow, config: DetectionConfig
) -> np.ndarray:
    """For each of the steps that begin at `edges`, the first of the run of repeats that it lies in.

    While a value repeats, only the forecast moves: the meter may be stuck, or its changes late.
    So that can neither raise an alert nor end one. In a sum, the same holds for a meter that seldom
    repeats. Zero is believed, and so is a rest that has outlasted the check for a stuck meter: such
    a step counts as a run of its own.
    """
    repeats = _repeats(measured.means(edges, step))
    if len(measured.meter_flows) > 1:
        week_before = np.arange(edges[0] - WEEK, edges[0], step)
        for part in (replace(measured, flow=flow) for flow in measured.meter_flows):
            past = part.means(week_before, step)
            if _repeats(past).sum() < config.seldom_repeats * np.count_nonzero(np.abs(past) > 0):
                repeats |= _repeats(part.means(edges, step))
    longest = max(longest_rest(series.meter, step) for series in measured.data.meter_series)
    steps = np.arange(len(edges))
    starts = np.maximum.accumulate(np.where(repeats, 0, steps))
    return np.where((steps - starts) * step > longest + config.stuck_check_interval, steps, starts)


def _repeats(flows: np.ndarray) -> np.ndarray:
    """Where a flow other than zero is that of the step before."""
    return np.abs(np.diff(flows, prepend=np.nan)) < 1e-9 * np.abs(flows)


def without_habits(
    residuals: np.ndarray,
    edges: np.ndarray,
    alerts: list[Alert],
    timezone: str,
    config: DetectionConfig,
) -> np.ndarray:
    """Less as much as events took at that time of day on two of the last days.

    A model needs over a week to learn a new daily draw. An event that an operator has marked as a
    burst makes no habit. The steps begin at `edges`.
    """
    recent = [
        event
        for event in of_kind(alerts, *FLOW_KINDS)
        if event.ended and event.began > edges[0] - config.habit_window and not event.exclusion_id
    ]
    if len(recent) < 2:
        return residuals
    tolerance = config.recurrence_tolerance
    times, steps = local_time(edges, timezone), np.arange(len(edges))
    days = config.habit_window // DAY
    sizes = np.zeros((days, len(edges)))  # by how many days earlier it came
    periods = local_time(np.array([[event.began, event.ended] for event in recent]), timezone)
    # Events that merely overlap in their times of day are chance. A habit starts at one hour.
    apart = np.abs(periods[:, :1] - periods[:, 0])
    near = (apart > tolerance) & (apart <= config.recurrence_interval)
    twinned = (near & ((apart + tolerance) % DAY <= 2 * tolerance)).any(1)
    for event, (began, ended) in compress(zip(recent, periods, strict=True), twinned):
        ago, elapsed = np.divmod(times - began + tolerance, DAY)
        alike = (ago > 0) & (ago <= days) & (elapsed < ended - began + 2 * tolerance)
        size = max(abs(event.size or 0), abs(event.first_size or 0))
        sizes[ago[alike] - 1, steps[alike]] = event.sign * size
    sizes.sort(0)
    return residuals - residuals.clip(sizes[1].clip(max=0), sizes[-2].clip(min=0))


class Repairs(NamedTuple):
    """What the standing level shifts allow. Pairs are for under and over, shape (2, steps)."""

    levels: np.ndarray  # a pair: the flows before a high and a low shift, or else the reference
    allowance: np.ndarray  # a pair: how far flow may go towards them, beyond what is `done`
    done: np.ndarray  # how much of a high shift has been repaired, unknown to the reference


def repairs(
    residuals: np.ndarray,
    reference: ReferenceForecast,
    alerts: list[Alert],
    timezone: str,
    config: DetectionConfig,
) -> Repairs:
    """Any move towards the level before a shift is its repair, in part or in full."""
    expected, step = reference.expected, reference.resolution.step
    if not (shifts := standing(alerts, "level_shift")):
        return Repairs(np.array([expected] * 2), np.zeros((2, len(expected))), 0 * expected)
    lowest = highest = expected
    for shift in shifts:
        slots = reference.edges[:, None] + np.arange(0, step, SLOT)
        before = baseline.expected(shift, slots, timezone).mean(-1)
        if shift.sign > 0:
            lowest = np.fmin(lowest, before)
        else:
            highest = np.fmax(highest, before)
    drift = reference.scale_at(reference.edges, timezone).drift
    down, up = expected - lowest, highest - expected
    fall = -medians(_trailing(residuals, config.repair_window // step))[:, 0]
    done = np.where(fall > config.growth_drifts * drift, np.minimum(fall, down), 0)
    down -= np.fmin.reduce(_trailing(done, LEAD // step), 1)  # once no window holds the fall itself
    return Repairs(np.array([lowest, highest]), np.array([down, up]), done)


def _trailing(values: np.ndarray, steps: int) -> np.ndarray:
    """The window that ends at each step, oldest first. Shape (len(values), steps)."""
    return sliding_window_view(np.pad(values, (steps - 1, 0), constant_values=np.nan), steps)
