"""Which meter each field of a gateway's series feeds.

A meter is fed by one series at a time. A new series may take its turn after the last reading, as
when a gateway moves or a tag is edited. Two that turn out to run side by side are separated.
"""

from bisect import bisect
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from app.core.time import ALWAYS, DAY, HOUR, Instant
from app.formats.batch import History, Move, ReadOptions, Turn
from app.formats.text import why_unstorable

_SETTLED = 30 * DAY  # after so long, a series that was succeeded is forgotten
_SHORTEST_ABSENCE = HOUR
_RECENT_READINGS = 1000  # they show how long a series usually pauses


class Feed(NamedTuple):
    """What one field of a series sends in one body."""

    key: str
    source: str  # as the key, but without the host
    meters: list[str]  # the ids that it may have, the usual one first
    values: dict[Instant, float]


def assign_meters(feeds: list[Feed], options: ReadOptions) -> tuple[list[str], dict[str, str]]:
    """Each feed's meter, and what Account.separated holds."""
    keys, sources = [feed.key for feed in feeds], [feed.source for feed in feeds]
    ids = [meter for feed in feeds for meter in feed.meters]
    while True:  # again, if another body's series came in between
        revision, turns = options.history.turns(keys, sources, ids)
        assignment = _Assignment(turns, options.history, options.arrived)
        for feed in sorted(feeds, key=assignment.seniority):
            assignment.place(feed)
        changed = {meter: assignment.turns[meter] for meter in assignment.changed}
        if not changed or options.history.save(revision, changed, assignment.moves):
            return [assignment.meters[key] for key in keys], assignment.separated


class _Assignment:
    def __init__(self, turns: list[Turn], history: History, now: Instant) -> None:
        self.history, self.now = history, now
        self.turns: dict[str, list[Turn]] = defaultdict(list)  # by meter, oldest first
        for turn in sorted(turns):
            if turn.noted < now - _SETTLED:
                self.turns[turn.meter].clear()
            self.turns[turn.meter].append(turn)
        self.meters = {turn.key: turn.meter for some in self.turns.values() for turn in some}
        self.meters_by_source = defaultdict(set)
        for turn in turns:
            self.meters_by_source[turn.source].add(turn.meter)
        self.sent: dict[str, set[Instant]] = defaultdict(set)  # by meter, in this body
        self.changed: set[str] = set()
        self.moves: list[Move] = []
        self.separated: dict[str, str] = {}

    def seniority(self, feed: Feed) -> tuple[bool, Instant]:
        """Known series go first, in the order in which they came to their meters."""
        own = [turn.since for turn in self._turns_of(feed.key)]
        return not own, min(own or feed.values, default=0)

    def place(self, feed: Feed) -> None:
        before_move = self.meters_by_source[feed.source]
        usual = min(before_move) if len(before_move) == 1 else feed.meters[0]
        meter = self.meters.setdefault(feed.key, usual)
        # Its turn is dated by its last reading, so that one which arrives with it cannot follow it.
        own = Turn(meter, max(feed.values, default=0), feed.key, feed.source, feed.meters, self.now)
        if feed.values and not self.turns[meter]:
            self._add(own)
        while self.meters[feed.key] == meter and (rival := self._rival(feed, own)):
            order = [turn.key for turn in (*self.turns[meter], own)]
            self._separate(rival if order.index(rival.key) > order.index(own.key) else own)
        self.sent[self.meters[feed.key]].update(feed.values)

    def _rival(self, feed: Feed, own: Turn) -> Turn | None:
        """The series that it runs beside. With none, it takes a turn if it needs one."""
        turns, sent = self.turns[own.meter], self.sent[own.meter]

        def place_of(time: Instant) -> int:
            return bisect(turns, time, lo=1, key=attrgetter("since")) - 1

        times = sorted(time for time in feed.values if turns[place_of(time)].key != feed.key)
        stored = self.history.values_at(own.meter, np.array(times, int))
        # A gateway that has moved may send again what is stored.
        times = [t for t, v in zip(times, stored, strict=True) if v != feed.values[t] or t in sent]
        if not times:
            return None
        first, place = times[0], place_of(times[0])
        current, following = turns[place], turns[place + 1 : place + 2]
        end = following[0].since if following else ALWAYS[1]
        earlier = [*self.history.times_before(own.meter, end, 1), *(t for t in sent if t < end)]
        if first <= max([current.since, *earlier]) or times[-1] >= end:
            return current
        if following and following[0].key == feed.key:  # it sends its backlog, so it began sooner
            turns.remove(following[0])
        elif following or (self._turns_of(feed.key) and not self._is_back(own, first)):
            return current
        self._add(own._replace(since=first))
        return None

    def _is_back(self, own: Turn, time: Instant) -> bool:
        """Whether another host only stood in for it, while it paused far longer than it does."""
        turns = self.turns[own.meter]
        stand_in = turns[turns.index(self._turns_of(own.key)[-1]) + 1]
        times = self.history.times_before(own.meter, stand_in.since, _RECENT_READINGS)
        if turns[-1].source != own.source or len(times) <= 1:
            return False
        return time - times[-1] > max(_SHORTEST_ABSENCE, 2 * np.diff(times).max())

    def _separate(self, series: Turn) -> None:
        """Give it the first of its ids that is free, with the readings of its turns."""
        old, turns = series.meter, self.turns[series.meter]
        free = (one for one in series.ids if not self.turns[one] and not why_unstorable(one))
        new = next(free, series.ids[-1])
        ends = [*(turn.since for turn in turns[1:]), ALWAYS[1]]
        for turn, end in zip(turns, ends, strict=True):
            if turn.key == series.key:
                self.moves.append(Move(old, new, (turn.since, end)))
                self.changed.add(old)
        self.turns[old] = [turn for turn in turns if turn.key != series.key]
        self.meters[series.key], self.separated[new] = new, old
        self._add(series._replace(meter=new))

    def _add(self, turn: Turn) -> None:
        self.turns[turn.meter] = sorted([*self.turns[turn.meter], turn])
        self.changed.add(turn.meter)

    def _turns_of(self, key: str) -> list[Turn]:
        return [turn for turn in self.turns.get(self.meters.get(key, ""), ()) if turn.key == key]
