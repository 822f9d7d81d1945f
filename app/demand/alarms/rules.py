"""One step of all the rules, over whatever has arrived since the last."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from app.demand.alarms import meters, night, yardstick
from app.demand.alarms.alert import FLOW_KINDS, Alert
from app.demand.alarms.flow import FlowRule
from app.demand.alarms.measured import Measured, settled
from app.demand.alarms.yardstick import LEAD, MEMORY, NEEDS, Yardstick, day_of
from app.demand.forecast import CONTEXT
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import DAY, HOUR, SLOT, WEEK, Instant, Period, slot_of

LIVE_WITHIN = 26 * HOUR  # a zone whose newest reading is older holds an export, not a feed
BACKLOG = WEEK  # readings that come later than this are history


@dataclass
class Watch:
    """All that the rules remember of a zone."""

    since: Instant | None = None  # when it went live: what was over by then is history
    judged: Instant = 0
    holes: list[Period] = field(default_factory=list)  # judged without readings, which may yet come
    alerts: list[Alert] = field(default_factory=list)  # those that stand, and those of late
    yardsticks: dict[Instant, Yardstick] = field(default_factory=dict)

    def needs_from(self, now: Instant) -> Instant:
        """Where the record for `advance` must begin."""
        return max(self.judged or now, now - BACKLOG) - CONTEXT


def advance(
    watch: Watch,
    record: Record,
    recall: Callable[[Instant, Instant], Record],
    model: Model | None,
    now: Instant,
    sensitivity: float,
) -> Measured | None:
    """Bring `watch` up to `now`, and return the flows that were judged.

    `recall` gives an earlier period's readings, which are needed once a day.
    """
    until = settled(record)
    if watch.since is None:
        if until is None or until < now - LIVE_WITHIN:
            return None
        watch.since, watch.judged = now, slot_of(now - LEAD)
    for feed in record.feeds:
        meters.judge_silence(watch.alerts, feed, max(watch.since, now - BACKLOG), now)
    if until is None or until < watch.since - 2 * HOUR:
        return None

    since, count = min(max(watch.judged, until - BACKLOG), until), len(watch.alerts)
    measured = Measured.of(record, since - CONTEXT, until)
    rewound = min(_first_filled(watch.holes, measured), since)
    meters.judge_stuck(watch.alerts, measured, since, until)
    stuck = [(a.raised, a.ended or until) for a in watch.alerts if a.kind == "meter_stuck"]
    if model:
        _prepare(watch, measured, recall, model, rewound, until)
    rule = FlowRule(watch.alerts, measured.without(stuck), watch.yardsticks, sensitivity)
    if rewound < since:
        _judge_again(rule, rewound, until)
    else:
        rule.judge(since, until)
    night.judge_nights(watch.alerts, rule.measured, since, until, sensitivity)

    watch.alerts[count:] = [a for a in watch.alerts[count:] if a.overlaps(watch.since, None)]
    watch.judged = max(watch.judged, until)
    watch.holes = _holes(measured, max(until - BACKLOG, slot_of(watch.since)), until)
    return measured


def _prepare(
    watch: Watch,
    measured: Measured,
    recall: Callable[[Instant, Instant], Record],
    model: Model,
    since: Instant,
    until: Instant,
) -> None:
    """See that each day with something to judge has its yardstick."""
    for day in range(day_of(since, measured.record.calendar.timezone), until, DAY):
        if np.isnan(measured.flow[measured.slots(max(since - SLOT, day), day + DAY)]).all():
            continue
        if (old := watch.yardsticks.get(day)) and old.calibrated:
            if abs(yardstick.level_before(day, measured) - old.level) <= 0.2 * old.level:
                continue
            watch.yardsticks.clear()  # they were made from readings that have been replaced
        fresh = yardstick.made(day, model, recall(day - NEEDS, day), watch.yardsticks)
        kept = {past: made for past, made in watch.yardsticks.items() if past >= day - MEMORY}
        watch.yardsticks = kept | fresh


def _judge_again(rule: FlowRule, since: Instant, until: Instant) -> None:
    """Go back for readings that came late. What has been raised is amended, never taken back."""
    told = [alert for alert in rule.alerts if alert.kind in (*FLOW_KINDS, "level_shift")]
    again = [replace(alert) for alert in told if alert.raised < since]
    for alert in again:
        if alert.kind in FLOW_KINDS and alert.overlaps(since, None):
            alert.ended = None
    replace(rule, alerts=again).judge(since, until)

    for found in again:
        same = (a for a in told if a.kind == found.kind and a.overlaps(found.began, found.ended))
        if found.kind == "level_shift":
            same = (a for a in told if a.kind == found.kind and abs(a.began - found.began) < DAY)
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


def _holes(measured: Measured, start: Instant, end: Instant) -> list[Period]:
    missing = np.isnan(measured.flow[measured.slots(start, end)])
    edges = start + SLOT * np.flatnonzero(np.diff(missing, prepend=False, append=False))
    return [(int(first), int(last)) for first, last in edges.reshape(-1, 2)]


def _first_filled(holes: list[Period], measured: Measured) -> Instant:
    for start, end in holes:
        known = np.flatnonzero(~np.isnan(measured.flow[measured.slots(start, end)]))
        if len(known):
            return start + SLOT * int(known[0])
    return measured.start + SLOT * len(measured.flow)
