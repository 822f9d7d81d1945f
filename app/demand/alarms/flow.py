"""High and low flow, and the lasting shift that either becomes after a day."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from app.demand.alarms.alert import FLOW_KINDS, Alert
from app.demand.alarms.contrast import Contrast
from app.demand.alarms.measured import Measured
from app.demand.alarms.yardstick import LEAD, REACH, Yardstick, day_of
from app.demand.time import DAY, HOUR, WEEK, Instant

THRESHOLD = 4.3  # usual sizes of the error, at a sensitivity of 1
UNREST = 0.1  # how much a forecast that is already far off widens that
CERTAINTY = 6.0  # the log of the odds at which flow counts as having returned
FADING = 6 * HOUR  # the half-life of the error from before an event


@dataclass(frozen=True)
class FlowRule:
    """It adds to `alerts`, and changes them. At most one high or low flow stands at a time."""

    alerts: list[Alert]
    measured: Measured
    yardsticks: dict[Instant, Yardstick]
    sensitivity: float

    @property
    def timezone(self) -> str:
        return self.measured.record.calendar.timezone

    def judge(self, since: Instant, until: Instant) -> None:
        """Judge the steps that end after `since`, up to `until`."""
        while since < until:
            event = next((a for a in self.alerts if a.kind in FLOW_KINDS and a.stands), None)
            if event:
                since = max(since, self._follow(event, until))
                continue
            day = day_of(since, self.timezone)
            stop, yardstick = min(until, day + DAY), self.yardsticks.get(day)
            if yardstick and yardstick.calibrated:
                stop = self._seek(yardstick, since, stop)
            since = stop

    def _seek(self, yardstick: Yardstick, since: Instant, until: Instant) -> Instant:
        """Raise the period's first event, if it has one, and say how far that took."""
        edges, step = yardstick.edges, yardstick.step
        first, last = (int(time - edges[0]) // step for time in (since, until))
        if first == last:
            return until
        seen = slice(max(first - LEAD // step, 0), last)
        errors = self._without_events(yardstick)[seen]
        contrast, new = Contrast.of(errors, step, yardstick.smear), slice(first - last, None)
        recent, prior = contrast.recent[:, new], contrast.prior[:, new]
        noise, drift = (
            yardstick.by_step(hourly, self.timezone)[..., first:last]
            for hourly in (yardstick.noise, yardstick.drift)
        )

        weights = yardstick.weights[:, None]
        normal, unseen = (prior * weights).sum(-1), (contrast.unseen[:, new] * weights).sum(-1)
        unrest = np.minimum(np.abs(prior[..., 1:]).mean(-1) / drift, 6)
        usual = np.hypot(noise * np.sqrt(1 + UNREST * (unrest**2 - 1)), unseen * drift)
        sign = np.sign(recent - normal)
        # The end of a dip is no burst: flow must also be beyond the forecast itself.
        excess = np.minimum(np.abs(recent - normal), 1.5 * sign * recent)
        excess -= self._still_to_learn(edges[first:last], sign)
        scores = np.nan_to_num(excess / usual)

        crossed = np.flatnonzero(scores.max(0) > THRESHOLD / np.sqrt(self.sensitivity))
        if not len(crossed):
            return until
        at = int(crossed[0])
        best, end = (scores[:, at].argmax(), at), first + at + 1
        window = np.nan_to_num(errors[: end - seen.start][-contrast.widths[best[0]] :])
        # It began where the sum of what exceeds half its size starts to climb.
        gains = np.sign(sign[best] * (window - (recent[best] + normal[best]) / 2))
        length = len(gains) - int(np.cumsum(gains[::-1])[::-1].argmax())
        began, stop = int(edges[end - length]), int(edges[end])
        kind = FLOW_KINDS[0] if sign[best] > 0 else FLOW_KINDS[1]
        raised = self.measured.decided(stop)
        event = Alert(kind, began, raised, normal=float(normal[best]))  # type: ignore[arg-type]
        self.alerts.append(event)
        return max(stop, self._follow(event, stop))

    def _follow(self, event: Alert, until: Instant) -> Instant:
        """Bring the event's size up to date, end it if it is over, and say how far that took."""
        yardstick = self._yardstick_of(event)
        if not yardstick:
            event.ended = max(self.measured.decided(until), event.raised)
            return until
        edges, step, smear = yardstick.edges, yardstick.step, yardstick.smear
        first, last = (int(time - edges[0]) // step for time in (event.began, until))
        steps, sign = slice(first, last), 1 if event.kind == "high_flow" else -1
        excess = sign * (yardstick.errors(self.measured) - _fading(event, edges))[steps]
        ends, known = edges[steps] + step, ~np.isnan(excess)
        noise, drift = (
            yardstick.by_step(hourly, self.timezone)[steps]
            for hourly in (yardstick.noise[0], yardstick.drift)
        )

        # Weigh "back to normal" against "still off", step by step. One reading cannot settle it.
        early = ends <= max(event.raised, event.began + (smear + 1) * step)
        size = np.median(excess[early & known]) if (early & known).any() else 0.0
        between = np.clip(size / 2, noise / 2, np.maximum(2 * drift, size / 4))
        most = CERTAINTY / (smear + 0.5 if step >= HOUR / 2 else smear + 1.5)
        odds = np.clip(between * (between - excess) / noise**2, -most, most)
        total = np.cumsum(np.where(known & ~early, odds, 0))
        evidence = total - np.minimum.accumulate(np.minimum(total, 0))
        back, lasted = evidence >= CERTAINTY, known & (ends >= event.began + DAY)
        over = np.flatnonzero(back | lasted)
        stop = int(over[0]) + 1 if len(over) else len(excess)

        off = np.flatnonzero(evidence[:stop] == 0)[-1] + 1 if len(over) and back[over[0]] else stop
        if known[:off].any():
            steady = median_filter(excess[:off][known[:off]], 2 * smear + 1, mode="mirror")
            event.size = sign * float(steady.mean())
            event.volume = event.size * int(off) * step / HOUR
        if len(over):
            until = int(ends[over[0]])
            event.ended = self.measured.decided(until)
            if not back[over[0]]:
                shift = {"size": event.size, "volume": event.volume}
                self.alerts.append(Alert("level_shift", event.began, event.ended, **shift))  # type: ignore[arg-type]
        elif until >= yardstick.day + REACH:  # the meters fell silent, and its forecast has run out
            until = event.ended = yardstick.day + REACH
        return until

    def _yardstick_of(self, event: Alert) -> Yardstick | None:
        # A reading stamped at its end decides the step before its time.
        days = (day_of(time, self.timezone) for time in (event.raised - 1, event.raised))
        found = (self.yardsticks.get(day) for day in days)
        return next((y for y in found if y and y.calibrated and y.day - LEAD <= event.began), None)

    def _without_events(self, yardstick: Yardstick) -> np.ndarray:
        """The errors, less those of events that are over: the end of a burst is no low flow."""
        edges, errors = yardstick.edges, yardstick.errors(self.measured)
        shifts = {alert.began for alert in self.alerts if alert.kind == "level_shift"}
        for event in self.alerts:
            over = event.kind in FLOW_KINDS and event.began not in shifts
            if over and event.ended and event.ended > edges[0]:
                during = (edges >= event.began) & (edges < event.ended)
                errors[during] = _fading(event, edges)[during]
        return errors

    def _still_to_learn(self, times: np.ndarray, sign: np.ndarray) -> np.ndarray:
        """The forecast takes days to follow a shift, which is not to be raised a second time."""
        allowance = np.zeros(sign.shape)
        for shift in self.alerts:
            if shift.kind == "level_shift" and shift.size:
                left = np.clip(1 - (times - shift.raised) / WEEK, 0, 1)
                allowance = np.maximum(allowance, sign * shift.size * left)
        return allowance


def _fading(event: Alert, times: np.ndarray) -> np.ndarray:
    return (event.normal or 0.0) * 0.5 ** (np.maximum(times - event.raised, 0) / FADING)
