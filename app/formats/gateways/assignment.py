"""Which meter each field of a gateway's series feeds.

A series keeps the meter that it was first given. One that follows another at a meter is taken for
the same gateway after a move, until the other shows that it is still running.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from app.core.time import HOUR
from app.formats.batch import Assignment, Column, History, ReadOptions, Suppliers
from app.formats.limits import EARLIEST
from app.formats.validation import UnvalidatedReadings, why_unstorable

_HANDOVER = HOUR  # a series that is silent for so long after its successor began has stopped


class Series(NamedTuple):
    key: str  # a digest of the measurement and every tag, and a space
    source: str  # a digest of the measurement and the host
    names: list[str]  # what may stand before a field in a meter's id, the usual one first
    statements: list[tuple[str, str, str]]  # role, key and value of tags that describe readings
    tags: frozenset[Column]


class _Feed(NamedTuple):
    """What one body gives a meter."""

    series: Series
    values: dict[int, float]  # by time


def assign_meters(
    readings: UnvalidatedReadings, series: dict[int, Series], options: ReadOptions
) -> list[str]:
    """The meter for each of the readings' names, which are a series' key and a field.

    `series` is by row.
    """
    history = options.history
    keys = [options.prefix + key for key in readings.meters] if options.prefix else readings.meters
    meters: list[Any] = history.meters_of(keys)
    times = readings.time[readings.time >= EARLIEST]
    successors = history.successors(int(times.min()) - _HANDOVER) if len(times) else []
    if successors or None in meters:
        feeds = _feeds(readings, series)
        if contradicted := _contradicted(successors, keys, meters, feeds):
            for successor in contradicted:
                history.separate(successor)
            meters = history.meters_of(keys)
        if None in meters:
            fields = [key.split(" ", 1)[1] for key in readings.meters]
            _assign_new(keys, fields, meters, feeds, options)
    return meters


def _feeds(readings: UnvalidatedReadings, series: dict[int, Series]) -> list[_Feed]:
    feeds = []
    for rows in pd.Series(readings.meter).groupby(readings.meter).indices.values():
        valued = rows[~np.isnan(readings.value[rows])]
        values = zip(readings.time[valued].tolist(), readings.value[valued].tolist(), strict=True)
        feeds.append(_Feed(series[readings.row[rows[0]]], dict(values)))
    return feeds


def _contradicted(
    successors: list[Assignment], keys: list[str], meters: list[Any], feeds: list[_Feed]
) -> list[Assignment]:
    """Those that did not take over after all, as an earlier series still runs. Newest first."""
    since = {one.key: one.since for one in successors}
    feeding = defaultdict(list)
    for key, meter, feed in zip(keys, meters, feeds, strict=True):
        feeding[meter].append((since.get(key, 0), feed))
    return [
        one
        for one in sorted(successors, key=lambda one: one.since, reverse=True)
        if any(
            began < one.since <= time <= one.since + _HANDOVER
            for began, feed in feeding[one.meter]
            if feed.series.source != one.source
            for time in feed.values
        )
    ]


def _assign_new(
    keys: list[str], fields: list[str], meters: list[Any], feeds: list[_Feed], options: ReadOptions
) -> None:
    """Give each new series the first of its ids that no other series feeds at the time."""
    ids = {
        place: options.meter_names([f"{name}.{fields[place]}" for name in feed.series.names])
        for place, feed in enumerate(feeds)
        if meters[place] is None
    }
    suppliers = options.history.suppliers([meter for some in ids.values() for meter in some])
    sent: dict[str, set[int]] = defaultdict(set)  # by meter, this body's times
    assignments = []
    for place in sorted(range(len(keys)), key=ids.__contains__):  # known series first
        feed, source = feeds[place], feeds[place].series.source
        for meter in ids.get(place, ()):
            meters[place] = meter
            if sent[meter].isdisjoint(feed.values) and (
                meter not in suppliers or _follows(feed, meter, suppliers[meter], options.history)
            ):
                break
        meter = meters[place]
        sources, latest = suppliers.get(meter, Suppliers(set(), 0))
        if place in ids:
            first = max(latest + 1, min(feed.values, default=options.arrived))
            since = first if sources and source not in sources else 0
            others = (name for name in ids[place] if name != meter and not why_unstorable(name))
            assignments.append(Assignment(keys[place], meter, source, since, next(others, meter)))
        suppliers[meter] = Suppliers(sources | {source}, max([latest, *feed.values]))
        sent[meter].update(feed.values)
    options.history.remember(assignments)


def _follows(feed: _Feed, meter: str, suppliers: Suppliers, history: History) -> bool:
    """Whether the feed only repeats the meter's readings, or comes after them.

    A source that already supplies the meter may have changed a tag, and may fill its gaps too.
    """
    past = {time: value for time, value in feed.values.items() if time <= suppliers.latest}
    stored = history.values_at(meter, np.array(list(past), int))
    fills_gap = np.isnan(stored) & (feed.series.source in suppliers.sources)
    return bool(np.all((stored == list(past.values())) | fills_gap))
