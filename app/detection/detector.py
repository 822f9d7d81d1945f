"""All the checks, run over whatever has arrived since the last time."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from app.core.time import DAY, HOUR, SLOT, Duration, Instant, Period, slot_of
from app.detection.alert import EVENT_KINDS, Alert, of_kind, standing
from app.detection.config import DetectionConfig
from app.detection.deliveries import Deliveries, late_meters, unproven_meters, with_new
from app.detection.flow import baseline
from app.detection.flow.events import FlowDetector
from app.detection.flow.neighbours import LoadNeighbours, no_neighbours
from app.detection.flow.reference import LEAD, References, day_of
from app.detection.flow.reference_maker import LoadModel, LoadPeriod, ReferenceMaker
from app.detection.held_values import without_doubtful_silences
from app.detection.late_readings import (
    Checksums,
    checksums_of,
    hours_in,
    reconcile,
    rewind,
    withdraw_false,
)
from app.detection.measured import MeasuredFlow, complete_until
from app.detection.meter_faults import detect_silence, detect_stuck, without_error_codes
from app.detection.night_rise import LoadNights, detect_night_rise
from app.forecasting.forecast import CONTEXT
from app.metering.zone_data import ZoneData

Unchecked = Literal[
    "no_readings",
    "meter_silent",
    "meter_stuck",
    "meter_late",
    "boundary_moved",
    "no_model",
    "too_little_history",
]


@dataclass
class DetectorState:
    """All that detection remembers of a zone."""

    live_since: Instant | None = None  # what was over by then is history, and raises nothing
    watermark: Instant = 0  # the flow has been seen up to here
    checksums: Checksums = field(default_factory=dict)
    alerts: list[Alert] = field(default_factory=list)  # those that stand, and recent ones
    references: References = field(default_factory=dict)
    deliveries: Deliveries = field(default_factory=dict)

    def needs_from(self, now: Instant, config: DetectionConfig) -> Instant:
        """Where the zone data for `detect` must begin."""
        unsettled = map(baseline.unsettled_from, standing(self.alerts, *EVENT_KINDS))
        since = max(self.watermark or now, now - config.max_lateness)
        return slot_of(min([since - CONTEXT, *unsettled]))

    def start_afresh(self, now: Instant) -> None:
        """Other meters or settings make another flow. What stands is measured anew, and goes on."""
        self.references.clear()
        self.live_since = self.live_since and now
        for event in standing(self.alerts, *EVENT_KINDS):
            event.baseline = None


class Loaders(NamedTuple):
    """For what not every round needs."""

    model: LoadModel  # once a day, for the reference forecast
    period: LoadPeriod  # older readings, for the same
    nights: LoadNights  # at dawn
    neighbours: LoadNeighbours = no_neighbours


class Outcome(NamedTuple):
    measured: MeasuredFlow | None  # up to the newest reading
    unchecked: Unchecked | None  # why a burst would not be found at present


def detect(
    state: DetectorState,
    data: ZoneData,
    load: Loaders,
    now: Instant,
    config: DetectionConfig,
) -> Outcome:
    """Bring `state` up to `now`, raising and ending its alerts.

    `data` runs from `state.needs_from` to `now`. Without a model, no new reference is made.
    """
    data, oldest = without_error_codes(data, config), slot_of(now - config.max_lateness)
    state.deliveries = with_new(state.deliveries, data, now, config)
    late = late_meters(state.deliveries, now, config)
    until = complete_until(data, now - config.on_change_delay, late)
    advanced = until is not None and 0 < state.watermark < until
    if state.live_since is None and until is not None:
        _go_live(state, until, now, config)
    if state.live_since is None:
        return Outcome(None, "no_readings")
    for series in data.meter_series:
        detect_silence(state.alerts, series, max(state.live_since, oldest), now, config)
    _end_faults_of_other_meters(state.alerts, data, now)
    if until is None:
        return Outcome(None, "no_readings")

    # An export that ends in a burst is no news, unless readings go on from there.
    if not (state.references or advanced or until > now - config.ongoing_within):
        load = load._replace(model=lambda: None)
    since, undone = min(max(state.watermark, oldest), until), []
    unproven = unproven_meters(state.deliveries, now, config)
    assumed = MeasuredFlow.of(data, min(state.needs_from(now, config), since - DAY), until)
    measured = without_doubtful_silences(assumed, unproven, now, config)
    seen = max(since, state.watermark)  # it is past `until` if the newest readings were deleted
    changed = _first_to_repeat(state, measured, oldest, until)
    # A model is needed unless the day's reference was made before all that is to be checked.
    reference = state.references.get(day_of(until - 1, measured.timezone))
    can_recheck = bool((reference and reference.made <= changed) or load.model())
    if changed < seen and can_recheck:
        if changed - CONTEXT < measured.start - DAY:
            data = without_error_codes(load.period(changed - CONTEXT, now + 1), config)
            assumed = MeasuredFlow.of(data, changed - CONTEXT, until)
            measured = without_doubtful_silences(assumed, unproven, now, config)
        since = min(since, changed)
        undone = rewind(state.alerts, state.references, measured, since)

    first_new = len(state.alerts)
    check(state, measured, load, since, until, config)
    found, live_since = state.alerts[first_new:], state.live_since
    found, lost = reconcile(undone, found, config)
    state.alerts[first_new:] = [a for a in found if a.id or a.overlaps(live_since, None)]
    withdraw_false(lost, state.alerts, state.references, measured, now)
    state.alerts += lost
    checksums = checksums_of(measured, oldest, until)
    if not can_recheck:  # the hours are left for a later round to go back to
        checksums = {hour: state.checksums.get(hour, 0) for hour in checksums}
    state.checksums, state.watermark = checksums, until
    unchecked = _why_unchecked(state, assumed, load, now, config)
    recent = until - config.present_window, until
    if not unchecked and 2 * measured.known_time(*recent) < assumed.known_time(*recent):
        unchecked = "meter_late"
    return Outcome(assumed, unchecked)


def check(
    state: DetectorState,
    measured: MeasuredFlow,
    load: Loaders,
    since: Instant,
    until: Instant,
    config: DetectionConfig,
) -> Duration:
    """Check a day at a time, so that each day's reference knows of the alerts before it.

    Returns for how long since `state.live_since` there was a flow, and a reference to check it by.
    """
    alerts, moves = state.alerts, _boundary_moves(measured)
    detect_stuck(alerts, measured, since, until, config)
    stuck = [(alert.raised, alert.ended or until) for alert in of_kind(alerts, "meter_stuck")]
    trusted = measured.without(stuck + moves)
    references = ReferenceMaker(
        state.references, alerts, trusted, load.model, load.period, load.neighbours, config
    )
    neighbours = load.neighbours(since - LEAD - HOUR, until) if since < until else ()
    flow_detector = FlowDetector(alerts, trusted, neighbours, references, config)
    checked = 0
    for day in range(day_of(since, measured.timezone), until, DAY):
        first, last = max(since, day), min(until, day + DAY)
        flow_detector.detect(first, last)
        detect_night_rise(alerts, trusted, load.nights, first, last, config.sensitivity)
        if (reference := state.references.get(day)) and reference.scale:
            checked += trusted.known_time(max(first, state.live_since or 0), last)
        # The area that these were about is another one now.
        for alert in standing(alerts, *EVENT_KINDS, "night_flow"):
            for moved, learned in moves:
                if moved < last and alert.raised < learned:
                    alert.end(moved)
    return checked


def _go_live(state: DetectorState, until: Instant, now: Instant, config: DetectionConfig) -> None:
    """With a recent reading, or when older ones keep coming, as from a file that is days late."""
    oldest = now - config.max_lateness
    if until >= now - config.live_within:
        state.live_since = now
    elif 0 < state.watermark < until and until > oldest:
        state.live_since = until
    state.watermark = until
    if state.live_since:  # the last week is searched for an event that is still going on
        state.checksums = dict.fromkeys(hours_in(oldest, until), 0)


def _first_to_repeat(
    state: DetectorState, measured: MeasuredFlow, oldest: Instant, until: Instant
) -> Instant:
    """From when the flow is not the one that was checked, or else `until`."""
    for hour, checksum in checksums_of(measured, oldest, state.watermark).items():
        if state.checksums.get(hour, checksum) != checksum:
            # A reference that was replaced since can be had again only from its day's start.
            day = day_of(hour, measured.timezone)
            replaced = day in state.references and state.references[day].made > hour
            return max(day, oldest) if replaced else hour
    # A reference that was lost is made again at once, not with the next reading.
    lost = until > oldest and day_of(until - 1, measured.timezone) not in state.references
    return until - SLOT if lost else until


def _boundary_moves(measured: MeasuredFlow) -> list[Period]:
    """From each change of the zone's boundary, until a reference knows a whole day after it."""
    changes, timezone = measured.data.boundary_changes, measured.timezone
    return [(change, day_of(change + DAY + LEAD, timezone) + DAY) for change in changes]


def _end_faults_of_other_meters(alerts: list[Alert], data: ZoneData, now: Instant) -> None:
    meters = {series.meter.id for series in data.meter_series}
    for alert in standing(alerts, "meter_silent", "meter_stuck"):
        if alert.meter not in meters:
            alert.end(now)


def _why_unchecked(
    state: DetectorState,
    measured: MeasuredFlow,
    load: Loaders,
    now: Instant,
    config: DetectionConfig,
) -> Unchecked | None:
    until = state.watermark
    overdue = config.silent_steps * measured.step_before(until) + config.silence_grace
    reference = state.references.get(day_of(until - 1, measured.timezone))
    if standing(state.alerts, "meter_silent"):
        return "meter_silent"
    if measured.is_missing(now - overdue, until):
        return "no_readings"
    if standing(state.alerts, "meter_stuck"):
        return "meter_stuck"
    if any(moved < until <= learned for moved, learned in _boundary_moves(measured)):
        return "boundary_moved"
    if reference and reference.scale:
        return None
    return "too_little_history" if load.model() else "no_model"
