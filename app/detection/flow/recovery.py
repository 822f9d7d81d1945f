"""The search for the end of a high or low flow."""

from typing import NamedTuple

import numpy as np

from app.core.time import Instant, Period
from app.detection.alert import SHIFT_AFTER, Alert
from app.detection.config import DetectionConfig
from app.detection.flow import baseline
from app.detection.flow.allowances import rest_starts
from app.detection.flow.change_points import find_recovery
from app.detection.flow.reference import ReferenceForecast
from app.detection.measured import MeasuredFlow


class Recovery(NamedTuple):
    decided: Instant  # the end of the step that showed it
    back: Instant  # from when the flow was at the baseline
    events: list[Alert]  # those that it ends, oldest first


def first_recovery(
    events: list[Alert],
    reference: ReferenceForecast,
    alerts: list[Alert],
    measured: MeasuredFlow,
    period: Period,
    config: DetectionConfig,
) -> Recovery | None:
    """That of the newest of the standing `events`, within the period.

    A high flow on top of a low shift may fall back to the level before both, and then both end.
    """
    choices = [events[-1:]]
    if len(events) > 1 and events[-2].sign < 0 < events[-1].sign:
        choices.append(events[-2:])
    found = (_recovery(chosen, reference, alerts, measured, period, config) for chosen in choices)
    return min(filter(None, found), key=lambda recovery: recovery.decided, default=None)


def _recovery(
    events: list[Alert],
    reference: ReferenceForecast,
    alerts: list[Alert],
    measured: MeasuredFlow,
    period: Period,
    config: DetectionConfig,
) -> Recovery | None:
    """At the baseline of the first event. The second, if there is one, is on top of it."""
    (event, *on_top), (since, until) = events, period
    step, first = reference.resolution.step, max(event.began, reference.day - SHIFT_AFTER)
    edges = np.arange(first + (reference.day - first) % step, until - step + 1, step)
    if not len(edges):
        return None
    others = [alert for alert in alerts if alert not in on_top]
    by_slot = baseline.excess(event, others, measured, edges[0], edges[-1] + step)
    excess = event.sign * by_slot.reshape(len(edges), -1).mean(-1)
    size = np.full(len(edges), abs(event.first_size or 0))
    if on_top:  # a flow beyond the baseline is not back either
        size, excess = np.minimum(size, abs(on_top[0].first_size or 0)), np.abs(excess)
    at_rest = excess[rest_starts(edges, step, measured, config)]
    excess = np.where(at_rest > excess, at_rest, excess)
    excess[edges < events[-1].raised] = np.nan  # the steps that raised it

    scale = reference.scale_at(edges, measured.timezone)
    usual = np.abs(baseline.expected(event, edges, measured.timezone))
    if event.sign < 0:  # no more can be missing than would have flowed
        size = np.minimum(size, usual)
        excess[usual < scale.noise[0]] = np.nan
    skip = int(np.searchsorted(edges + step, since, "right"))
    found = find_recovery(excess, size, usual, edges - event.began, scale, skip, config)
    return found and Recovery(int(edges[found.decided]) + step, int(edges[found.began]), events)
