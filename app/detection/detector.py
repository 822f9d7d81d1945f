"""One step of all the rules, over whatever has arrived since the last."""

from dataclasses import dataclass, field

from app.core.time import HOUR, WEEK, Instant, Period, slot_of
from app.detection import late
from app.detection.alert import Alert
from app.detection.flow import FlowRule
from app.detection.measured import Measured, settled
from app.detection.night_flow import judge_nights
from app.detection.preparing import Recall, prepared
from app.detection.reference import LEAD, ReferenceForecast
from app.detection.silence import judge_silence
from app.detection.stuck import judge_stuck
from app.forecasting.forecast import CONTEXT
from app.forecasting.model import Model
from app.metering.zone_data import ZoneData

LIVE_WITHIN = 26 * HOUR  # a zone whose newest reading is older holds an export, not a feed
BACKLOG = WEEK  # readings that come later than this are history
FRESH = 2 * HOUR  # readings that end this near the present may show what is happening now


@dataclass
class DetectorState:
    """All that the rules remember of a zone."""

    since: Instant | None = None  # when it went live: what was over by then is history
    judged: Instant = 0  # up to here
    holes: list[Period] = field(default_factory=list)  # judged without readings, which may yet come
    alerts: list[Alert] = field(default_factory=list)  # those that stand, and those of late
    references: dict[Instant, ReferenceForecast] = field(default_factory=dict)

    def needs_from(self, now: Instant) -> Instant:
        """Where the record for `advance` must begin."""
        return max(self.judged or now, now - BACKLOG) - CONTEXT


def advance(
    watch: DetectorState,
    data: ZoneData,
    recall: Recall,
    model: Model | None,
    now: Instant,
    sensitivity: float,
) -> Measured | None:
    """Bring `watch` up to `now`, and return the flows that were judged.

    `recall` gives an earlier period's readings, which are needed once a day.
    """
    until = settled(data)
    if watch.since is None:
        if until is None or until < now - LIVE_WITHIN:
            return None
        watch.since, watch.judged = now, until
    for series in data.meter_series:
        judge_silence(watch.alerts, series, max(watch.since, now - BACKLOG), now)
    if until is None:
        return None

    since = min(max(watch.judged, slot_of(now - BACKLOG)), until)
    first_new = len(watch.alerts)
    measured = Measured.of(data, since - CONTEXT, until)
    judge_stuck(watch.alerts, measured, since, until)
    stuck = [(a.raised, a.ended or until) for a in watch.alerts if a.kind == "meter_stuck"]
    sound = measured.without(stuck)

    rewound = min(late.first_filled(watch.holes, measured) or since, since)
    if model and not watch.references and until > now - FRESH:  # a burst may be under way
        rewound = min(rewound, until - LEAD)
    if model and rewound < until:
        watch.references = prepared(
            watch.references, watch.alerts, measured, recall, model, rewound, until
        )
    rule = FlowRule(watch.alerts, sound, watch.references, sensitivity)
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
