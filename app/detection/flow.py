"""High and low flow, and the lasting shift that either becomes after a day."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.time import DAY, HOUR, WEEK, Instant, local_time
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.measured import Measured
from app.detection.onset import find_onset
from app.detection.recovery import find_return
from app.detection.reference import LEAD, ReferenceForecast, day_of
from app.detection.window_residuals import steadied

BEFORE = 2 * HOUR  # the forecast's error in this time before an event is no part of it
FADING = 6 * HOUR  # and this is that error's half-life
LEARNING = WEEK  # how long the forecast may take to follow a shift


@dataclass(frozen=True)
class FlowRule:
    """It adds to `alerts`, and changes them. At most one high or low flow stands at a time."""

    alerts: list[Alert]
    measured: Measured
    references: dict[Instant, ReferenceForecast]
    sensitivity: float

    def judge(self, since: Instant, until: Instant) -> None:
        """Judge the steps that end after `since`, up to `until`."""
        while since < until:
            if event := next((a for a in self.alerts if a.kind in FLOW_KINDS and a.stands), None):
                since = max(since, self._follow(event, until))
            else:
                day = day_of(since, self.measured.timezone)
                since = self._seek(day, since, min(until, day + DAY))

    def _seek(self, day: Instant, since: Instant, until: Instant) -> Instant:
        """Raise the period's first event, if it has one, and say how far that took."""
        reference = self.references.get(day)
        if not reference or not reference.scale:
            return until
        seen, new = reference.steps(since - LEAD, until), reference.steps(since, until)
        edges = reference.edges[seen]
        onset = find_onset(
            self._without_events(reference)[seen],
            reference.scale.at(self._middles(edges, reference)),
            reference.pace,
            skip=new.start - seen.start,
            allowed=(self._still_to_learn(edges, -1), self._still_to_learn(edges, 1)),
            sensitivity=self.sensitivity,
        )
        if not onset:
            return until
        until = int(edges[onset.last]) + reference.pace.step
        began, raised = int(edges[onset.first]), self.measured.decided(until)
        event = Alert("high_flow" if onset.high else "low_flow", min(began, raised), raised)
        self.alerts.append(event)
        return max(until, self._follow(event, until))

    def _follow(self, event: Alert, until: Instant) -> Instant:
        """Bring the event up to date, end it if it is over, and say how far that took."""
        # Whatever the flow seemed to do before a meter was found stuck, it was the meter.
        stuck = [a.raised for a in self.alerts if a.kind == "meter_stuck"]
        limit = min([event.began + DAY, *(time for time in stuck if time > event.raised)])
        until = min(until, limit)
        if back := self._measure(event, until):
            event.ended = self.measured.decided(back)
            return back
        if until == event.began + DAY:
            event.ended = self.measured.decided(until)
            if not np.isnan(self.measured.flow[self.measured.slots(until - HOUR, until)]).all():
                self.alerts.append(
                    replace(event, kind="level_shift", raised=event.ended, ended=None, id=None)
                )
        elif until == limit:
            event.ended = limit
        return until

    def _measure(self, event: Alert, until: Instant) -> Instant | None:
        """Set its size and volume. If flow is back, return the end of the step that showed it."""
        day = day_of(event.began, self.measured.timezone)
        found = (self.references.get(day + later) for later in (0, DAY))
        reference = next((one for one in found if one and one.scale), None)
        if not reference or not reference.scale:  # the past has been replaced
            return until
        pace, steps = reference.pace, reference.steps(event.began, until)
        edges, sign = reference.edges[steps], 1 if event.kind == "high_flow" else -1
        scale = reference.scale.at(self._middles(edges, reference))
        before = self._without_events(reference)[reference.steps(event.began - BEFORE, event.began)]
        normal = np.median(np.nan_to_num(before)) * 0.5 ** ((edges - event.began) / FADING)
        excess = sign * (reference.errors(self.measured)[steps] - normal)
        raising = max(int(np.searchsorted(edges, event.raised)), pace.smear + 1)
        back = find_return(excess, scale, pace, skip=raising)

        off = excess[: back.first if back else None]
        if len(known := np.flatnonzero(~np.isnan(off))):
            event.size = sign * float(steadied(off[known], scale.jitter[known], pace).mean())
            event.volume = event.size * len(off) * pace.step / HOUR
        return int(edges[back.last]) + pace.step if back else None

    def _middles(self, edges: np.ndarray, reference: ReferenceForecast) -> np.ndarray:
        return local_time(edges + reference.pace.step // 2, self.measured.timezone)

    def _without_events(self, reference: ReferenceForecast) -> np.ndarray:
        """The errors, less those of events that are over: the end of a burst is no low flow."""
        errors = reference.errors(self.measured)
        shifts = {alert.began for alert in self.alerts if alert.kind == "level_shift"}
        for event in self.alerts:
            if event.kind in FLOW_KINDS and event.ended and event.began not in shifts:
                errors[reference.steps(event.began, event.ended)] = np.nan
        return errors

    def _still_to_learn(self, times: np.ndarray, sign: int) -> np.ndarray:
        """The forecast takes days to follow a shift, which is not to be raised a second time."""
        allowance = np.zeros(len(times))
        for shift in self.alerts:
            if shift.kind == "level_shift" and shift.size:
                left = np.clip(1 - (times - shift.raised) / LEARNING, 0, 1)
                allowance = np.maximum(allowance, sign * shift.size * left)
        return allowance
