"""All the checks, run over whatever has arrived since the last time. Live and replay share it."""

from contextlib import suppress
from dataclasses import dataclass, field

from app.core.errors import NotReady
from app.core.time import DAY, Instant, Period, slot_of
from app.detection.alert import Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.flow import FlowDetector
from app.detection.measured import MeasuredFlow, complete_until
from app.detection.meter_faults import detect_silence, detect_stuck
from app.detection.night_flow import detect_night_rise
from app.detection.reference import LEAD, LoadPeriod, ReferenceMaker, References, day_of
from app.forecasting.forecast import CONTEXT
from app.forecasting.model import Method, Model
from app.forecasting.training import train
from app.metering.zone_data import ZoneData


@dataclass
class DetectorState:
    """All that detection remembers of a zone."""

    live_since: Instant | None = None  # what was over by then is history, and raises nothing
    watermark: Instant = 0  # the flow has been checked up to here
    gaps: list[Period] = field(default_factory=list)  # before it, where readings may yet come
    alerts: list[Alert] = field(default_factory=list)  # those that stand, and recent ones
    references: References = field(default_factory=dict)

    def needs_from(self, now: Instant, config: DetectionConfig) -> Instant:
        """Where the zone data for `detect` must begin."""
        return max(self.watermark or now, now - config.max_lateness) - CONTEXT


def detect(
    state: DetectorState,
    data: ZoneData,
    load_period: LoadPeriod,
    model: Model | None,
    now: Instant,
    config: DetectionConfig,
) -> MeasuredFlow | None:
    """Bring `state` up to `now`, raising and ending its alerts. Returns the flow that was checked.

    `data` runs from `state.needs_from` to `now`. `load_period` gives older readings, which are
    needed once a day for the reference forecast. Without a model, no new one is made.
    """
    until, oldest = complete_until(data), now - config.max_lateness
    if state.live_since is None:
        if until is None or until < now - config.live_within:
            return None
        state.live_since, state.watermark = now, until
    for series in data.meter_series:
        detect_silence(state.alerts, series, max(state.live_since, oldest), now, config)
    if until is None:
        return None

    since, first_new = min(max(state.watermark, slot_of(oldest)), until), len(state.alerts)
    measured = MeasuredFlow.of(data, since - CONTEXT, until)
    detect_stuck(state.alerts, measured, since, until, config)
    stuck = of_kind(state.alerts, "meter_stuck")
    trusted = measured.without([(alert.raised, alert.ended or until) for alert in stuck])

    # Go back for late readings, and at first for a burst that is already under way.
    rewound = min(measured.first_within(state.gaps) or since, since)
    if model and not state.references and until > now - config.ongoing_within:
        rewound = min(rewound, until - LEAD)
    if model and rewound < until:
        maker = ReferenceMaker(model, load_period, state.alerts, config)
        state.references = maker.update(state.references, measured, rewound, until)
    flow_detector = FlowDetector(state.alerts, trusted, state.references, config)
    if rewound < since:
        flow_detector.detect_again(rewound, until)
    else:
        flow_detector.detect(since, until)
    detect_night_rise(state.alerts, trusted, since, until, config)

    new = state.alerts[first_new:]
    state.alerts[first_new:] = [alert for alert in new if alert.overlaps(state.live_since, None)]
    state.watermark = max(state.watermark, until)
    state.gaps = measured.gaps(slot_of(max(oldest, state.live_since)), until)
    return measured


def replay(
    data: ZoneData,
    start: Instant,
    end: Instant,
    config: DetectionConfig,
    method: Method = "default",
) -> list[Alert]:
    """The alerts that would have been raised live in a past period.

    It takes a day at a time. Within a day, each step is tested only on the steps before it.
    """
    state, model, training_due = DetectorState(start, slot_of(start - LEAD)), None, 0
    for day in range(day_of(state.watermark, data.calendar.timezone), end, DAY):
        if day >= training_due:
            with suppress(NotReady):
                model = train(data, day - LEAD, method=method).model
                training_due = day + config.replay_retraining
        now = min(day + DAY, end) - 1
        known = data.between(state.needs_from(now, config), now + 1)
        detect(state, known, data.between, model, now, config)
    return state.alerts
