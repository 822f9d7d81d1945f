"""High and low flow, from the onset through a level shift to the recovery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.time import DAY, SLOT, Instant, slot_of
from app.detection.alert import EVENT_KINDS, FLOW_KINDS, SHIFT_AFTER, Alert, of_kind, standing
from app.detection.config import DetectionConfig
from app.detection.flow import baseline
from app.detection.flow.onset import first_event
from app.detection.flow.recovery import first_recovery
from app.detection.flow.reference import ReferenceForecast
from app.detection.flow.reference_maker import ReferenceMaker
from app.detection.measured import MeasuredFlow
from app.detection.meter_faults import explains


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
        self._withdraw_stuck(since)
        while since < until and (reference := self.references.for_period(since, until)):
            slower = self.measured.first_slower(reference.resolution.step, since, until)
            stuck = (slot_of(one.raised - 1) + SLOT for one in of_kind(self.alerts, "meter_stuck"))
            stop = min([slower or until, *(time for time in stuck if time > since)])
            since = self._advance(reference, since, stop)
            self._measure(since)
            self._withdraw_stuck(since)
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
        period = since, shifted or until
        recovery = first_recovery(
            events, reference, self.alerts, self.measured, period, self.config
        )
        if event.kind == "level_shift":
            before = recovery.decided if recovery else until
            if raised := self._raise_first(reference, since, before):
                return raised
        if recovery:
            for over in reversed(recovery.events):
                over.end(self.measured.decided_at(recovery.decided))
                baseline.measure(over, self.alerts, self.measured, recovery.back, self.config)
            if recovery.events[0].shifted:
                self.references.forget(reference)  # it forecasts the level that is now over
            return recovery.decided
        if shifted:
            event.shift(self.measured.decided_at(shifted))
            self.references.forget(reference)  # it forecasts the level from before
        return shifted or until

    def _raise_first(
        self, reference: ReferenceForecast, since: Instant, until: Instant
    ) -> Instant | None:
        """Raise the period's first event, and return the end of the step that decided it."""
        inputs = reference, self.alerts, self.measured, self.neighbours
        if not (found := first_event(*inputs, (since, until), self.config)):
            return None
        event, decided = found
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

    def _withdraw_stuck(self, time: Instant) -> None:
        """The events that a meter raised by sticking. One that a burst has pegged stands."""
        for stuck in of_kind(self.alerts, "meter_stuck"):
            for event in of_kind(self.alerts, *FLOW_KINDS):
                caused = stuck.began <= event.raised <= stuck.raised <= time < stuck.raised + DAY
                if caused and explains(stuck, event, self.measured, self.config):
                    event.withdraw(stuck.raised)
