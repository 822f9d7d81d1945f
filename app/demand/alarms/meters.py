"""Meters that have fallen silent, or are stuck on one value."""

import numpy as np

from app.demand.alarms.alert import FLOW_KINDS, Alert
from app.demand.alarms.measured import Measured
from app.demand.cleaning import flat_runs
from app.demand.forecast import CONTEXT
from app.demand.record import Feed
from app.demand.spans import longest_hold
from app.demand.steps import REACH, last_step
from app.demand.time import DAY, HOUR, SLOT, Duration, Instant

GRACE = HOUR  # gateways send late, and in bunches
STUCK_LOOKS = HOUR // 2
STILL = 0.02  # of its value: a meter that moves more is not stuck


def judge_silence(alerts: list[Alert], feed: Feed, since: Instant, now: Instant) -> None:
    """Raise the silences that grew too long after `since`. A bad reading is as good as none."""
    name, times = feed.meter.id, feed.times[~np.isnan(feed.values)]
    own = [alert for alert in alerts if alert.kind == "meter_silent" and alert.meter == name]
    if not len(times):
        return
    following = np.append(times[1:], now)
    long = np.flatnonzero((following - times > GRACE) & (following > since))
    late = _lateness(own, times, now)
    overdue = {int(row): int(times[row]) + max(_patience(feed, times, row), late) for row in long}
    overdue = {row: due for row, due in overdue.items() if due < following[row]}

    for alert in own:
        if alert.stands and len(times) - 1 not in overdue:
            # If the silence has been filled in since, it ended when that came: just now.
            after = np.searchsorted(times, alert.began, side="right")
            heard = int(times[min(after, len(times) - 1)])
            alert.ended = heard if heard > alert.raised else now
        elif alert.stands and (resumed := times[times > alert.raised][:1]).size:
            # Readings that keep coming, always late, are one event.
            alert.ended = int(resumed[0]) if resumed[0] == times[times > alert.began][0] else None
    for row, due in overdue.items():
        began, ended = int(times[row]), int(times[row + 1]) if row + 1 < len(times) else None
        if due > since and not any(alert.overlaps(due, ended) for alert in own):
            own.append(Alert("meter_silent", began, due, ended, name))
            alerts.append(own[-1])


def _patience(feed: Feed, times: np.ndarray, row: np.integer) -> Duration:
    if feed.meter.on_change:
        return longest_hold(feed.meter) + GRACE
    step = last_step(times[: row + 1][-2 * REACH :])
    return max(2 * min(step, HOUR), feed.meter.max_gap or 0) + GRACE


def _lateness(silences: list[Alert], times: np.ndarray, now: Instant) -> Duration:
    """Two silences that were filled in afterwards make a habit, such as a file every night."""
    lengths = sorted(
        alert.ended - alert.began
        for alert in silences
        if alert.ended
        and alert.ended > now - CONTEXT
        and ((times > alert.began) & (times < alert.raised)).any()
    )
    return min(lengths[-2], DAY) + GRACE if len(lengths) > 1 else 0


def judge_stuck(alerts: list[Alert], measured: Measured, since: Instant, until: Instant) -> None:
    """Every half hour, ask cleaning what it makes of the readings up to then."""
    for feed, flow in zip(measured.record.feeds, measured.meters, strict=True):
        name = feed.meter.id
        own = (alert for alert in alerts if alert.kind == "meter_stuck" and alert.meter == name)
        stuck = next((alert for alert in own if alert.stands), None)
        for end in range(since + SLOT, until + SLOT, SLOT):
            if stuck:
                value, level = flow[measured.slots(end - SLOT, end)], stuck.normal or 0.0
                if (np.abs(value - level) > STILL * abs(level)).any():
                    stuck.ended, stuck = measured.decided(end), None
            elif end % STUCK_LOOKS == 0 and (stuck := _stuck(measured, feed, flow, end)):
                for event in alerts:  # whatever the flow seemed to do, it was the meter
                    if event.kind in FLOW_KINDS and event.stands and event.raised < stuck.raised:
                        event.ended = stuck.raised
                alerts.append(stuck)


def _stuck(measured: Measured, feed: Feed, flow: np.ndarray, end: Instant) -> Alert | None:
    lately = flow[measured.slots(end - 2 * HOUR, end)]
    if not len(lately) or not np.fmax.reduce(np.abs(lately - lately[-1])) < STILL * abs(lately[-1]):
        return None
    slots = measured.slots(end - CONTEXT, end)
    rest = longest_hold(feed.meter) // 4 if feed.meter.on_change else 5 * measured.step[slots][-1]
    flat = flat_runs(flow[slots], longer_than=max(2 * HOUR, int(rest)))
    moving = np.flatnonzero(~flat & ~np.isnan(flow[slots]))
    if not flat[-1] or not len(moving):  # a meter that has never moved is a fixed draw
        return None
    began = end - SLOT * int(flat[moving[-1] :][::-1].cumsum().argmax() + 1)
    level = float(lately[-1])
    return Alert("meter_stuck", began, measured.decided(end), meter=feed.meter.id, normal=level)
