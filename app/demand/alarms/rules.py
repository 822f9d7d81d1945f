"""One step of all the rules, over whatever has arrived since the last."""

from dataclasses import dataclass, field

from app.demand.alarms import late
from app.demand.alarms.alert import Alert
from app.demand.alarms.flow import FlowRule
from app.demand.alarms.measured import Measured, settled
from app.demand.alarms.night import judge_nights
from app.demand.alarms.preparing import Recall, prepared
from app.demand.alarms.silence import judge_silence
from app.demand.alarms.stuck import judge_stuck
from app.demand.alarms.yardstick import LEAD, Yardstick
from app.demand.forecast import CONTEXT
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import HOUR, WEEK, Instant, Period, slot_of

LIVE_WITHIN = 26 * HOUR  # a zone whose newest reading is older holds an export, not a feed
BACKLOG = WEEK  # readings that come later than this are history
FRESH = 2 * HOUR  # readings that end this near the present may show what is happening now


@dataclass
class Watch:
    """All that the rules remember of a zone."""

    since: Instant | None = None  # when it went live: what was over by then is history
    judged: Instant = 0  # up to here
    holes: list[Period] = field(default_factory=list)  # judged without readings, which may yet come
    alerts: list[Alert] = field(default_factory=list)  # those that stand, and those of late
    yardsticks: dict[Instant, Yardstick] = field(default_factory=dict)

    def needs_from(self, now: Instant) -> Instant:
        """Where the record for `advance` must begin."""
        return max(self.judged or now, now - BACKLOG) - CONTEXT


def advance(
    watch: Watch,
    record: Record,
    recall: Recall,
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
        watch.since, watch.judged = now, until
    for feed in record.feeds:
        judge_silence(watch.alerts, feed, max(watch.since, now - BACKLOG), now)
    if until is None:
        return None

    since = min(max(watch.judged, slot_of(now - BACKLOG)), until)
    first_new = len(watch.alerts)
    measured = Measured.of(record, since - CONTEXT, until)
    judge_stuck(watch.alerts, measured, since, until)
    stuck = [(a.raised, a.ended or until) for a in watch.alerts if a.kind == "meter_stuck"]
    sound = measured.without(stuck)

    rewound = min(late.first_filled(watch.holes, measured) or since, since)
    if model and not watch.yardsticks and until > now - FRESH:  # a burst may be under way
        rewound = min(rewound, until - LEAD)
    if model and rewound < until:
        watch.yardsticks = prepared(
            watch.yardsticks, watch.alerts, measured, recall, model, rewound, until
        )
    rule = FlowRule(watch.alerts, sound, watch.yardsticks, sensitivity)
    if rewound < since:
        late.judge_again(rule, rewound, until)
    else:
        rule.judge(since, until)
    judge_nights(watch.alerts, sound, since, until, sensitivity)

    new = watch.alerts[first_new:]
    watch.alerts[first_new:] = [alert for alert in new if alert.overlaps(watch.since, None)]
    watch.judged = max(watch.judged, until)
    watch.holes = late.holes(measured, slot_of(max(now - BACKLOG, watch.since)), until)
    return measured
