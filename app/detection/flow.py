"""High and low flow, and the level shift that either becomes after a day."""

from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from app.core.time import DAY, HOUR, Instant, local_time
from app.detection.alert import FLOW_KINDS, Alert, of_kind
from app.detection.change_points import find_onset, find_recovery
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.detection.reference import LEAD, ReferenceForecast, References, day_of
from app.detection.residuals import despike


@dataclass(frozen=True)
class FlowDetector:
    """It adds to `alerts`, and changes them. At most one high or low flow stands at a time."""

    alerts: list[Alert]
    measured: MeasuredFlow
    references: References
    config: DetectionConfig

    def detect(self, since: Instant, until: Instant) -> None:
        """Test the steps that end after `since`, up to `until`.

        While an event stands they are tested for its recovery, and otherwise for an onset.
        """
        while since < until:
            if event := next((a for a in of_kind(self.alerts, *FLOW_KINDS) if a.stands), None):
                since = max(since, self._follow(event, until))
            else:
                day = day_of(since, self.measured.timezone)
                since = self._raise_first(self.references.get(day), since, min(until, day + DAY))

    def _raise_first(
        self, reference: ReferenceForecast | None, since: Instant, until: Instant
    ) -> Instant:
        """Raise the period's first event, if it has one. Returns the time that was reached."""
        if not reference or not reference.scale:
            return until
        resolution, steps = reference.resolution, reference.steps(since - LEAD, until)
        edges, skip = reference.edges[steps], reference.steps(since, until).start - steps.start
        residuals = self._residuals_outside_events(reference)[steps]
        scale = reference.scale.at(local_time(edges + resolution.step // 2, self.measured.timezone))
        onset = find_onset(residuals, scale, self._allowance(edges), skip, self.config)
        if not onset:
            return until
        until = int(edges[onset.decided]) + resolution.step
        began, raised = int(edges[onset.began]), self.measured.decided_at(until)
        event = Alert("high_flow" if onset.upward else "low_flow", min(began, raised), raised)
        self.alerts.append(event)
        return max(until, self._follow(event, until))

    def _follow(self, event: Alert, until: Instant) -> Instant:
        """Update the event, and end it if it is over. Returns the time that was reached."""
        # Whatever the flow seemed to do before a meter was found stuck, it was the meter.
        stuck = [a.raised for a in of_kind(self.alerts, "meter_stuck") if a.raised > event.raised]
        latest_end = min([event.began + DAY, *stuck])
        until = min(until, latest_end)
        if recovered := self._measure(event, until):
            event.ended = self.measured.decided_at(recovered)
            return recovered
        if until == event.began + DAY:
            event.ended = self.measured.decided_at(until)
            if not self.measured.is_missing(until - HOUR, until):
                shift = replace(event, kind="level_shift", raised=event.ended, ended=None, id=None)
                self.alerts.append(shift)
        elif until == latest_end:
            event.ended = latest_end
        return until

    def _measure(self, event: Alert, until: Instant) -> Instant | None:
        """Set its size and volume. If flow is back, return the end of the step that showed it."""
        config, day = self.config, day_of(event.began, self.measured.timezone)
        candidates = (self.references.get(day), self.references.get(day + DAY))
        reference = next((one for one in candidates if one and one.scale), None)
        if not reference or not reference.scale:  # the past has been replaced
            return until
        resolution, steps = reference.resolution, reference.steps(event.began, until)
        edges, sign = reference.edges[steps], 1 if event.kind == "high_flow" else -1
        scale = reference.scale.at(local_time(edges + resolution.step // 2, self.measured.timezone))
        before = reference.steps(event.began - config.bias_window, event.began)
        bias = np.median(np.nan_to_num(self._residuals_outside_events(reference)[before]))
        fading = 0.5 ** ((edges - event.began) / config.bias_half_life)
        excess = sign * (reference.residuals(self.measured)[steps] - bias * fading)
        skip = max(int(np.searchsorted(edges, event.raised)), resolution.steps_per_reading + 1)
        recovery = find_recovery(excess, scale, skip, config)

        excess = excess[: recovery.began if recovery else None]
        if len(known := np.flatnonzero(~np.isnan(excess))):
            despiked = despike(excess[known], config.spike_limit * scale.jitter[known], resolution)
            event.size = sign * float(despiked.mean())
            event.volume = event.size * len(excess) * resolution.step / HOUR
        return int(edges[recovery.decided]) + resolution.step if recovery else None

    def _residuals_outside_events(self, reference: ReferenceForecast) -> np.ndarray:
        """NaN during events that are over, because the end of a burst is no low flow."""
        residuals = reference.residuals(self.measured)
        shifts = {shift.began for shift in of_kind(self.alerts, "level_shift")}
        for event in of_kind(self.alerts, *FLOW_KINDS):
            if event.ended and event.began not in shifts:
                residuals[reference.steps(event.began, event.ended)] = np.nan
        return residuals

    def _allowance(self, times: np.ndarray) -> np.ndarray:
        """The m3/h of level shifts that the forecast has yet to follow, downward and upward."""
        allowance = np.zeros((2, len(times)))
        for shift in of_kind(self.alerts, "level_shift"):
            if shift.size:
                left = np.clip(1 - (times - shift.raised) / self.config.shift_learning_time, 0, 1)
                allowance = np.maximum(allowance, np.outer([-shift.size, shift.size], left))
        return allowance

    def detect_again(self, since: Instant, until: Instant) -> None:
        """As `detect`, for a period that was tested before some of its readings came.

        What was raised in it is amended, and is never taken back or raised twice.
        """
        events = of_kind(self.alerts, *FLOW_KINDS)
        earlier = [event for event in events if event.raised < since]
        unmatched = sorted((e for e in events if e.raised >= since), key=lambda e: e.began)
        rerun = self._rerun(earlier, since, until)

        for shift in of_kind(rerun, "level_shift"):
            if all(abs(a.began - shift.began) >= DAY for a in of_kind(self.alerts, "level_shift")):
                self.alerts.append(shift)

        for found, original in zip_longest(of_kind(rerun, *FLOW_KINDS), earlier):
            same = [
                e for e in of_kind(unmatched, found.kind) if e.overlaps(found.began, found.ended)
            ]
            old = original or next(iter(same), None)
            if old is None:
                self.alerts.append(found)
                continue
            sequel = next((event for event in same if event.stands and found.stands), old)
            unmatched = [event for event in unmatched if event is not old and event is not sequel]
            if sequel is old:  # else the gap made two alerts of one event, and both stay as sent
                vars(old).update(vars(found), id=old.id)
        for event in unmatched:
            if event.stands:
                event.ended = max(self.measured.decided_at(until), event.raised)

    def _rerun(self, earlier: list[Alert], since: Instant, until: Instant) -> list[Alert]:
        """Detect on copies of the `earlier` events, which stay first in the result."""
        alerts = [replace(event) for event in earlier]
        if under_way := [event for event in alerts if event.overlaps(since, None)]:
            max(under_way, key=lambda event: event.ended or np.inf).ended = None
        alerts += [shift for shift in of_kind(self.alerts, "level_shift") if shift.raised < since]
        alerts += of_kind(self.alerts, "meter_stuck")
        replace(self, alerts=alerts).detect(since, until)
        return alerts
