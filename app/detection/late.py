"""Readings that come after later ones have been judged."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from app.core.time import DAY, SLOT, Instant, Period
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.flow import FlowRule
from app.detection.measured import Measured


def holes(measured: Measured, start: Instant, end: Instant) -> list[Period]:
    missing = np.isnan(measured.flow[measured.slots(start, end)])
    edges = start + SLOT * np.flatnonzero(np.diff(missing, prepend=False, append=False))
    return [(first, last) for first, last in edges.reshape(-1, 2).tolist()]


def first_filled(holes: list[Period], measured: Measured) -> Instant | None:
    for start, end in holes:
        known = np.flatnonzero(~np.isnan(measured.flow[measured.slots(start, end)]))
        if len(known):
            return max(start, measured.start) + SLOT * int(known[0])
    return None


def judge_again(rule: FlowRule, since: Instant, until: Instant) -> None:
    """What has been raised since is amended, and never taken back or raised twice."""
    events = [alert for alert in rule.alerts if alert.kind in FLOW_KINDS]
    earlier = [event for event in events if event.raised < since]
    unclaimed = sorted((event for event in events if event.raised >= since), key=lambda e: e.began)
    again = _rerun(rule, earlier, since, until)

    for shift in (alert for alert in again if alert.kind == "level_shift"):
        told = (alert for alert in rule.alerts if alert.kind == "level_shift")
        if all(abs(alert.began - shift.began) >= DAY for alert in told):
            rule.alerts.append(shift)

    for found, original in zip_longest((a for a in again if a.kind in FLOW_KINDS), earlier):
        alike = (event for event in unclaimed if event.kind == found.kind)
        same = [event for event in alike if event.overlaps(found.began, found.ended)]
        old = original or next(iter(same), None)
        if old is None:
            rule.alerts.append(found)
            continue
        sequel = next((event for event in same if event.stands and found.stands), old)
        unclaimed = [event for event in unclaimed if event is not old and event is not sequel]
        if sequel is old:  # else the gap made two alerts of one event, and they stay as told
            vars(old).update(vars(found), id=old.id)
    for event in unclaimed:
        if event.stands:
            event.ended = max(rule.measured.decided(until), event.raised)


def _rerun(rule: FlowRule, earlier: list[Alert], since: Instant, until: Instant) -> list[Alert]:
    """Judge on copies of the `earlier` events, which stay first in the result."""
    alerts = [replace(event) for event in earlier]
    if under_way := [event for event in alerts if event.overlaps(since, None)]:
        max(under_way, key=lambda event: event.ended or np.inf).ended = None
    alerts += [a for a in rule.alerts if a.kind == "level_shift" and a.raised < since]
    alerts += [a for a in rule.alerts if a.kind == "meter_stuck"]
    replace(rule, alerts=alerts).judge(since, until)
    return alerts
