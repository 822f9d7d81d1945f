"""Readings that come late, or are corrected or deleted: the checks go back, and run again.

So the alerts come out as if every reading had been on time, except that none is taken back.
"""

from dataclasses import replace

from app.core.time import HOUR, Instant
from app.detection.alert import Alert, of_kind
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.detection.reference import References

Checksums = dict[Instant, int]  # of each hour's flow as it was checked; 0 if it was not


def hours_in(start: Instant, end: Instant) -> range:
    """The hours that begin in the period."""
    return range(start + -start % HOUR, end, HOUR)


def checksums_of(measured: MeasuredFlow, start: Instant, end: Instant) -> Checksums:
    return {hour: measured.checksum(hour, min(hour + HOUR, end)) for hour in hours_in(start, end)}


def rewind(
    alerts: list[Alert], references: References, measured: MeasuredFlow, time: Instant
) -> list[Alert]:
    """Put the alerts and references back as they were at `time`. Returns the alerts taken out.

    A silence is about when readings came, and so it stays.
    """
    for day in [day for day, reference in references.items() if reference.made > time]:
        del references[day]
    last_decision = measured.decided_at(measured.known_until(time))
    later = [a for a in alerts if a.raised > last_decision and a.kind != "meter_silent"]
    alerts[:] = [alert for alert in alerts if alert not in later]
    for alert in alerts:
        if alert.kind != "meter_silent":
            alert.rewind(last_decision)
    return later


def reconcile(undone: list[Alert], found: list[Alert], config: DetectionConfig) -> list[Alert]:
    """Give the alerts that were found again their earlier ids, and keep those that were not."""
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
        merged.append(old if old.accepted else replace(new, id=old.id, raised_size=raised_size))
    for old in of_kind(unmatched, "meter_stuck"):  # it was not, so its readings are to be checked
        old.end(old.raised)
    return merged + unmatched
