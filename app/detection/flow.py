"""High and low flow, from the onset through a level shift to the recovery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.time import SLOT, Instant
from app.detection import baseline
from app.detection.alert import EVENT_KINDS, FLOW_KINDS, SHIFT_AFTER, Alert, of_kind, standing
from app.detection.change_points import find_onset, find_recovery
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.detection.reference import LEAD, ReferenceForecast
from app.detection.reference_maker import ReferenceMaker


@dataclass(frozen=True)
class FlowDetector:
    """It moves `alerts` through the states that `alert` draws.

    A new event is sought only while no high or low flow stands, so it can come on top of a level
    shift. The newest standing event is the one that is tested for its recovery.
    """

    alerts: list[Alert]
    measured: MeasuredFlow
    neighbours: Sequence[MeasuredFlow]
    references: ReferenceMaker
    config: DetectionConfig

    def detect(self, since: Instant, until: Instant) -> None:
        """Test the steps that end after `since`, up to `until`. They lie within one day."""
        self._measure(since)
        while since < until and (reference := self.references.for_period(since, until)):
            slower = self.measured.first_slower(reference.resolution.step, since, until)
            since = self._advance(reference, since, slower or until)
            self._measure(since)
            self._note_growth(reference, since)

    def _advance(self, reference: ReferenceForecast, since: Instant, until: Instant) -> Instant:
        """Make the period's first change of state, if any. Returns the time that was reached."""
        events = standing(self.alerts, *EVENT_KINDS)
        if not events:
            return self._raise_first(reference, since, until) or until
        for event in events:
            self.references.complete_baseline(event, until)
        event = events[-1]
        shifted = self._shift_time(event, since, until) if event.kind in FLOW_KINDS else None
        recovery = self._recovery(event, reference, since, shifted or until)
        if event.kind == "level_shift":
            before = recovery[1] if recovery else until
            if raised := self._raise_first(reference, since, before):
                return raised
        if recovery:
            back, decided = recovery
            event.end(self.measured.decided_at(decided))
            baseline.measure(event, self.alerts, self.measured, back, self.config)
            if event.shifted:
                self.references.forget(reference)  # it forecasts the level that is now over
            return decided
        if shifted:
            event.shift(self.measured.decided_at(shifted))
            self.references.forget(reference)  # it forecasts the level from before
        return shifted or until

    def _raise_first(
        self, reference: ReferenceForecast, since: Instant, until: Instant
    ) -> Instant | None:
        """Raise the period's first event, and return the end of the step that decided it."""
        step, steps = reference.resolution.step, reference.steps(since - LEAD, until)
        edges, skip = reference.edges[steps], reference.steps(since, until).start - steps.start
        residuals, allowance = self._residuals(reference), self._allowance(reference)
        scale = reference.scale_at(edges, self.measured.timezone)
        told = reference.told_residuals(self.neighbours)[:, steps]
        onset = find_onset(residuals[steps], told, scale, allowance[:, steps], skip, self.config)
        if not onset:
            return None
        began, decided = int(edges[onset.began]), int(edges[onset.decided]) + step
        raised = max(self.measured.decided_at(decided), began)
        event = Alert("high_flow" if onset.upward else "low_flow", began, raised)

        # The residual just before it is the forecast's bias, and is taken to fade.
        before = residuals[reference.steps(began - self.config.bias_window, began)]
        day = reference.steps(began, began + SHIFT_AFTER)
        fading = 0.5 ** ((reference.edges[day] - began) / self.config.bias_half_life)
        bias = np.median(np.nan_to_num(before)) * fading
        if allowed := allowance[int(onset.upward), steps][onset.decided]:
            bias = np.full_like(bias, event.sign * allowed)
        baseline.extend(event, (reference.expected[day] + bias).repeat(step // SLOT))
        excess = baseline.excess(event, [], self.measured, began, decided)
        event.first_size = event.raised_size = event.sign * abs(float(np.nanmedian(excess)))
        self.alerts.append(event)
        return decided

    def _shift_time(self, event: Alert, since: Instant, until: Instant) -> Instant | None:
        """When it has lasted a day, and its last hours were measured to show that it runs on."""
        first = max(event.began + SHIFT_AFTER, since + SLOT)
        for end in range(first, until + SLOT, SLOT):
            known = ~np.isnan(
                self.measured.at(np.arange(end - self.config.shift_window, end, SLOT))
            )
            if known[-1] and known.mean() > 0.5:
                return end
        return None

    def _recovery(
        self, event: Alert, reference: ReferenceForecast, since: Instant, until: Instant
    ) -> tuple[Instant, Instant] | None:
        """From when the flow was back at the baseline, and the end of the step that showed it."""
        step, first = reference.resolution.step, max(event.began, reference.day - SHIFT_AFTER)
        edges = np.arange(first + (reference.day - first) % step, until - step + 1, step)
        if not len(edges):
            return None
        by_slot = baseline.excess(event, self.alerts, self.measured, edges[0], edges[-1] + step)
        excess = event.sign * by_slot.reshape(len(edges), -1).mean(-1)
        excess[edges < event.raised] = np.nan  # the steps that raised it
        scale = reference.scale_at(edges, self.measured.timezone)
        size, skip = abs(event.first_size or 0), int(np.searchsorted(edges + step, since, "right"))
        found = find_recovery(excess, size, edges - event.began, scale, skip, self.config)
        return found and (int(edges[found.began]), int(edges[found.decided]) + step)

    def _measure(self, until: Instant) -> None:
        for event in standing(self.alerts, *EVENT_KINDS):
            self.references.complete_baseline(event, until)
            if baseline.covers(event, until):
                baseline.measure(event, self.alerts, self.measured, until, self.config)

    def _note_growth(self, reference: ReferenceForecast, time: Instant) -> None:
        for event in standing(self.alerts, *EVENT_KINDS)[-1:]:
            [drift] = reference.scale_at(np.array([time]), self.measured.timezone).drift
            marked = self.config.growth_factor * abs(event.raised_size or 0)
            if event.sign * (event.present_size or 0) > marked + self.config.growth_drifts * drift:
                event.grow()

    def _residuals(self, reference: ReferenceForecast) -> np.ndarray:
        """NaN during events that are over, because the end of a burst is no low flow."""
        residuals = reference.residuals(self.measured)
        for event in of_kind(self.alerts, *EVENT_KINDS):
            if event.ended and event.ended > reference.day - LEAD and not event.accepted:
                residuals[reference.steps(event.began, event.ended)] = np.nan
        return residuals

    def _allowance(self, reference: ReferenceForecast) -> np.ndarray:
        """The m3/h by which flow may be under and over the reference, shape (2, steps).

        A flow on its way back to a level shift's baseline is no new event. Only a small rise from
        a low level is taken for one, since it may be a burst.
        """
        allowance, step = np.zeros((2, len(reference.expected))), reference.resolution.step
        for shift in standing(self.alerts, "level_shift"):
            slots = reference.edges[:, None] + np.arange(0, step, SLOT)
            before = baseline.expected(shift, slots, self.measured.timezone).mean(-1)
            way_back = np.nan_to_num(shift.sign * (reference.expected - before))
            if shift.sign < 0:
                way_back *= reference.residuals(self.measured) > way_back / 2
            side = int(shift.sign < 0)
            allowance[side] = np.maximum(allowance[side], way_back)
        return allowance
