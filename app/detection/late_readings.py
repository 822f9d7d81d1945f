"""Readings that come late, or are corrected or deleted: the checks go back, and run again.

So the alerts come out as if every reading had been on time, and a false one is withdrawn.
"""

from dataclasses import replace

import numpy as np

from app.core.time import DAY, HOUR, Instant
from app.detection.alert import EVENT_KINDS, Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.flow.reference import References, day_of
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import minimum_night_flows, nights

Checksums = dict[Instant, int]  # of each hour's flow as it was checked; 0 if it was not


def hours_in(start: Instant, end: Instant) -> range:
    """The hours that begin in the period."""
    return range(start + -start % HOUR, end, HOUR)


def checksums_of(measured: MeasuredFlow, start: Instant, end: Instant) -> Checksums:
    hours = hours_in(start, end)
    return dict(zip(hours, measured.checksums(hours, end), strict=True))


def rewind(
    alerts: list[Alert], references: References, measured: MeasuredFlow, time: Instant
) -> list[Alert]:
    """Put the alerts and references back as they were at `time`. Returns the alerts taken out.

    A silence is about when readings came, and so it stays.
    """
    # None is made after the newest, so most times the older ones need not be read.
    if references and references[max(references)].made > time:
        for day in [day for day, reference in references.items() if reference.made > time]:
            del references[day]
    last_decision = measured.decided_at(measured.known_until(time))
    later = [a for a in alerts if a.raised > last_decision and a.kind != "meter_silent"]
    alerts[:] = [alert for alert in alerts if alert not in later]
    for alert in alerts:
        if alert.kind != "meter_silent":
            alert.rewind(last_decision)
    return later


def reconcile(
    undone: list[Alert], found: list[Alert], config: DetectionConfig
) -> tuple[list[Alert], list[Alert]]:
    """The alerts that were found, with any earlier ids, and those that were not found again."""
    unmatched, merged = list(undone), []
    for new in found:
        same = [old for old in unmatched if old.is_same_event(new)]
        if not same:
            merged.append(new)
            continue
        old = min(same, key=lambda old: (old.stands != new.stands, abs(old.began - new.began)))
        unmatched.remove(old)
        # An amended size is no news, but a marked growth is.
        marked = abs(new.raised_size or 0) > config.growth_factor * abs(old.raised_size or 0)
        grown = marked and new.raised_size != new.first_size
        raised_size = new.raised_size if grown else old.raised_size
        amended = replace(new, id=old.id, exclusion_id=old.exclusion_id, raised_size=raised_size)
        merged.append(old if old.accepted else amended)
    return merged, unmatched


def withdraw_false(
    lost: list[Alert],
    alerts: list[Alert],
    references: References,
    measured: MeasuredFlow,
    now: Instant,
) -> None:
    """Of the `lost`, which were not found again, those that other `alerts` or readings belie."""
    for old in lost:
        absorbed = any(one.overlaps(old.began, old.raised) for one in of_kind(alerts, *EVENT_KINDS))
        if not old.accepted and (absorbed or not _is_upheld(old, references, measured)):
            old.withdraw(now)


def _is_upheld(alert: Alert, references: References, measured: MeasuredFlow) -> bool:
    """Whether its readings still show an event that was not found again.

    A newer model or a lower sensitivity may pass it over, and that does not make it false.
    """
    if alert.kind == "meter_stuck":
        return False
    serving = (one for one in measured.data.meter_series if one.in_service(alert.began))
    if not all(len(series.between(0, alert.began).times) for series in serving):
        return True  # a meter has been added since, and says nothing of that time
    if alert.kind == "night_flow":
        midnights = nights(alert.raised - DAY // 2, alert.raised + HOUR, measured.timezone)
        flows = minimum_night_flows(measured.start, measured.flow, list(midnights.values()))
        return bool((flows - (alert.normal or 0) > (alert.size or 0) / 2).any())
    if not (reference := references.get(day_of(alert.raised - 1, measured.timezone))):
        return False
    steps = reference.steps(alert.began, alert.raised + reference.resolution.step)
    excess = alert.sign * np.nan_to_num(reference.residuals(measured)[steps])
    return bool(np.median(excess) > abs(alert.first_size or 0) / 2 and excess[-2:].all())
