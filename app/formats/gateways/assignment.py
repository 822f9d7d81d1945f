"""Which meter each of a gateway's series feeds.

A meter is fed by one series at a time. A new series may carry it on after the last reading, as
when a gateway moves or a tag is edited. If the earlier one then goes on, they are two, and are
separated.
"""

from bisect import bisect, insort
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from app.core.time import ALWAYS, DAY, Instant
from app.formats.batch import ReadOptions
from app.formats.history import Assignment, History, Move
from app.formats.text import why_unstorable

_PROBATION = 30 * DAY  # a series that has had a meter for so long keeps it
_REMEMBERED = 10  # series that fed a meter before that: a container's host changes with each start


class SentSeries(NamedTuple):
    """One field of a series, as one body has it."""

    key: str
    source: str  # as the key, but without the host
    meters: list[str]  # the ids that it may have, the usual one first
    values: dict[Instant, float]


def assign_meters(sent: list[SentSeries], options: ReadOptions) -> tuple[list[str], dict[str, str]]:
    """Each one's meter, and what Account.separated holds."""
    keys, sources = [series.key for series in sent], [series.source for series in sent]
    ids = [meter for series in sent for meter in series.meters]
    while True:  # again, if another body's series came in between
        revision, stored = options.history.assignments(keys, sources, ids)
        assigner = _Assigner(stored, options.history, options.arrived)
        for series in sorted(sent, key=assigner.seniority):
            assigner.assign(series)
        changed = {meter: assigner.by_meter[meter] for meter in assigner.changed}
        if not changed or options.history.save(revision, changed, assigner.moves):
            return [assigner.meters[key] for key in keys], assigner.separated


class _Assigner:
    def __init__(self, stored: list[Assignment], history: History, now: Instant) -> None:
        self.history, self.now = history, now
        self.by_meter: dict[str, list[Assignment]] = defaultdict(list)  # oldest first
        self.meters: dict[str, str] = {}  # by key
        self.meters_by_source: dict[str, set[str]] = defaultdict(set)
        for one in sorted(stored):
            self.by_meter[one.meter].append(one)
            self.meters[one.key] = one.meter
            self.meters_by_source[one.source].add(one.meter)
        self.sent: dict[str, set[Instant]] = defaultdict(set)  # by meter, in this body
        self.changed: set[str] = set()
        self.moves: list[Move] = []
        self.separated: dict[str, str] = {}

    def seniority(self, series: SentSeries) -> tuple[bool, Instant]:
        """Known series go first, in the order in which they came to their meters."""
        known = self._assignment_of(series.key)
        return (False, known.since) if known else (True, min(series.values, default=0))

    def assign(self, series: SentSeries) -> None:
        before_move = self.meters_by_source[series.source]
        usual = min(before_move) if len(before_move) == 1 else series.meters[0]
        meter = self.meters.setdefault(series.key, usual)
        # It is dated by its last reading, so that a series which arrives with it cannot follow it.
        last = max(series.values, default=0)
        new = Assignment(meter, last, series.key, series.source, series.meters, self.now)
        if series.values and not self.by_meter[meter]:
            self._add(new)
        while self.meters[series.key] == meter and (other := self._fit(series, new)):
            own, owner = self._assignment_of(series.key), self._owner(meter)
            if not own or (owner and own < owner):  # it is new, or was retired long ago
                self._separate(new)
            elif max(own, other) != owner:
                self._separate(max(own, other), with_readings=True)
            else:  # the owner may correct all of its meter's past
                break
        self.sent[self.meters[series.key]].update(series.values)

    def _fit(self, series: SentSeries, new: Assignment) -> Assignment | None:
        """Give it the meter for its readings' times, or else return who has it then."""
        assignments, sent = self.by_meter[new.meter], self.sent[new.meter]

        def holder(time: Instant) -> Assignment:
            return assignments[bisect(assignments, time, lo=1, key=attrgetter("since")) - 1]

        times = sorted(time for time in series.values if holder(time).key != series.key)
        stored = self.history.values_at(new.meter, np.array(times, int))
        # A gateway that has moved may send again what is stored.
        pairs = zip(times, stored, strict=True)
        times = [time for time, value in pairs if value != series.values[time] or time in sent]
        if not times:
            return None
        other, own = holder(times[0]), self._assignment_of(series.key)
        end = self._end_of(other)
        taken = [other.since, self.history.last_time(new.meter, end), *(t for t in sent if t < end)]
        # It carries on from the other if it is new, or is next anyway and sends its backlog.
        is_next = end == (own.since if own else ALWAYS[1])
        if not is_next or times[0] <= max(taken) or times[-1] >= end:
            return other
        self._remove(series.key)
        self._add((own or new)._replace(since=times[0]))
        return None

    def _separate(self, one: Assignment, *, with_readings: bool = False) -> None:
        """Give a series the first of its ids that is free."""
        free = (name for name in one.ids if not self.by_meter[name] and not why_unstorable(name))
        meter = next(free, one.ids[-1])
        if with_readings:
            self.moves.append(Move(one.meter, meter, (one.since, self._end_of(one))))
        self._remove(one.key)
        self._add(one._replace(meter=meter))
        self.separated[meter] = one.meter

    def _owner(self, meter: str) -> Assignment | None:
        """The last series that came to the meter long enough ago to keep it."""
        settled = (one for one in self.by_meter[meter] if one.noted < self.now - _PROBATION)
        return max(settled, default=None)

    def _end_of(self, one: Assignment) -> Instant:
        later = (other.since for other in self.by_meter[one.meter] if other.since > one.since)
        return min(later, default=ALWAYS[1])

    def _assignment_of(self, key: str) -> Assignment | None:
        assignments = self.by_meter.get(self.meters.get(key, ""), ())
        return next((one for one in assignments if one.key == key), None)

    def _add(self, one: Assignment) -> None:
        assignments = self.by_meter[one.meter]
        insort(assignments, one)
        if owner := self._owner(one.meter):
            del assignments[: max(0, assignments.index(owner) - _REMEMBERED)]
        self.meters[one.key] = one.meter
        self.changed.add(one.meter)

    def _remove(self, key: str) -> None:
        if one := self._assignment_of(key):
            self.by_meter[one.meter].remove(one)
            self.changed.add(one.meter)
