"""Readings that are seconds apart, in the memory of a few a slot.

A slot with many readings gets its flow from all of them, and then keeps only those that tell the
meter's step, its newest reading and the flows of the slots on either side.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from app.core.time import ALWAYS, SLOT, Instant, slot_of
from app.metering.resampling import REACH, meter_flow
from app.metering.zone_data import MeterSeries, SlotFlows

MOST_READINGS = 6  # in a slot that is left whole
LAST_KEPT = 3  # with the first, so that most of the intervals that remain are true ones
CONTEXT = 2 * REACH  # the readings on either side that bear on a slot's flow


def condensed(chunks: Iterable[MeterSeries]) -> MeterSeries:
    """Join consecutive chunks of one meter's readings, of which only one is in memory at a time."""
    return _joined(list(_condensed_parts(iter(chunks), ALWAYS[0])))


def continued(
    earlier: MeterSeries, read_from: Callable[[Instant], Iterable[MeterSeries]]
) -> MeterSeries | None:
    """Add the readings that follow a condensed series, or return None if it is too short for that.

    Its last slots are worked out again, since what follows bears on them.
    """
    if len(earlier.times) < CONTEXT:
        return None
    settled = slot_of(int(earlier.times[-CONTEXT]))
    if (first := int(np.searchsorted(earlier.times, settled)) - CONTEXT) < 0:
        return None
    later = _condensed_parts(iter(read_from(int(earlier.times[first]))), settled)
    return _joined([earlier.between(ALWAYS[0], settled), *later])


def _condensed_parts(chunks: Iterator[MeterSeries], done: Instant) -> Iterator[MeterSeries]:
    """The slots from `done` on."""
    held = next(chunks)
    for chunk in chunks:
        # The last readings wait for the next chunk, which bears on their step and their end.
        settled = max(slot_of(int(held.times[-CONTEXT:][0])), done)
        yield _condensed_part(held, done, settled)
        first = max(int(np.searchsorted(held.times, settled)) - CONTEXT, 0)
        held, done = _joined([held.between(int(held.times[first]), ALWAYS[1]), chunk]), settled
    yield _condensed_part(held, done, ALWAYS[1])


def _condensed_part(series: MeterSeries, start: Instant, end: Instant) -> MeterSeries:
    """The whole slots from `start` to `end`. The readings around them are only context."""
    part = series.between(start, end)
    slots = part.times // SLOT
    firsts = np.flatnonzero(np.diff(slots, prepend=slots[:1] - 1))
    counts = np.diff(firsts, append=len(slots))
    crowded = counts > MOST_READINGS
    if not crowded.any():
        return part
    # Other slots get their flows later, so the readings that bear on those stay.
    beside_gap = np.diff(slots, prepend=slots[0] - 2, append=slots[-1] + 2) > 1
    edges = np.repeat(~crowded, counts) | beside_gap[:-1] | beside_gap[1:]
    kept = np.convolve(edges, np.ones(2 * CONTEXT + 1))[CONTEXT:-CONTEXT] > 0
    firsts, lasts = firsts[crowded], (firsts + counts - 1)[crowded]
    kept[firsts] = kept[lasts[:, None] - np.arange(LAST_KEPT)] = True

    since, until = int(slots[firsts[0]]), int(slots[firsts[-1]]) + 1
    flow = meter_flow(series, since * SLOT, until * SLOT)[slots[firsts] - since]
    flows = SlotFlows(part.times[lasts], flow)
    return replace(part, times=part.times[kept], values=part.values[kept], condensed=flows)


def _joined(parts: list[MeterSeries]) -> MeterSeries:
    return replace(
        parts[0],
        times=np.concatenate([part.times for part in parts]),
        values=np.concatenate([part.values for part in parts]),
        condensed=SlotFlows(
            np.concatenate([part.condensed.times for part in parts]),
            np.concatenate([part.condensed.flow for part in parts]),
        ),
    )
