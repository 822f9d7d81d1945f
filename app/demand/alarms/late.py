"""Readings that come after later ones have been judged."""

from dataclasses import replace

import numpy as np

from app.demand.alarms.alert import FLOW_KINDS, Alert
from app.demand.alarms.flow import FlowRule
from app.demand.alarms.measured import Measured
from app.demand.time import DAY, SLOT, Instant, Period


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
    told = [alert for alert in rule.alerts if alert.kind in (*FLOW_KINDS, "level_shift")]
    again = [replace(alert) for alert in told if alert.raised < since]
    for alert in again:
        if alert.kind in FLOW_KINDS and alert.overlaps(since, None):
            alert.ended = None
    replace(rule, alerts=again).judge(since, until)

    for found in again:
        same = (alert for alert in told if _are_one(alert, found))
        old = min(same, key=lambda alert: (not alert.stands, alert.began), default=None)
        if old is None:
            rule.alerts.append(found)
            continue
        told.remove(old)
        if old.kind in FLOW_KINDS:
            vars(old).update(vars(found), id=old.id)
    for old in told:
        if old.kind in FLOW_KINDS and old.stands:
            old.ended = max(rule.measured.decided(until), old.raised)


def _are_one(old: Alert, new: Alert) -> bool:
    if old.kind == new.kind == "level_shift":
        return abs(old.began - new.began) < DAY
    return old.kind == new.kind and old.overlaps(new.began, new.ended)
