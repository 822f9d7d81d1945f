"""A meter's readings as one flow for each five-minute slot of UTC."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from app.core.time import SLOT, Instant, slot_of
from app.metering.spans import Spans, longest_hold, longest_span, spans
from app.metering.steps import LONGEST_STEP, REACH, steps_between
from app.metering.zone_data import MeterSeries


def meter_flow(series: MeterSeries, start: Instant, end: Instant) -> np.ndarray:
    """Each slot's mean flow in m3/h (a level's rise in m/h), without the feed's coefficient."""
    return _means(spans(series), start, end)


def flow_and_step(
    series: MeterSeries, start: Instant, end: Instant
) -> tuple[np.ndarray, np.ndarray]:
    """`meter_flow`, and the meter's step at each slot, rounded to a whole number of slots."""
    steps = steps_between(series.times)
    flow = _means(spans(series, steps), start, end)
    if series.meter.on_change or steps.max(initial=0) < 1.5 * SLOT:
        return flow, np.full(len(flow), SLOT)
    middles = start + SLOT // 2 + SLOT * np.arange(len(flow))
    step = steps[np.searchsorted(series.times[1:-1], middles, side="right")]
    return flow, np.clip((step + SLOT // 2) // SLOT * SLOT, SLOT, LONGEST_STEP)


def condensed(meter_series: Iterable[MeterSeries]) -> MeterSeries:
    """Consecutive chunks of one meter, as a feed of one reading a slot with the same slot flows."""
    chunks = iter(meter_series)
    held = next(chunks)
    meter, margin = held.meter, 2 * REACH
    start = done = slot_of(int(held.times[0]) - longest_span(meter))
    flows = []
    for chunk in chunks:
        # The last readings wait for the next chunk, which bears on their step and their end.
        settled = slot_of(int(held.times[-margin:][0]))
        flows.append(meter_flow(held, done, settled))
        done, first = settled, max(int(np.searchsorted(held.times, settled)) - margin, 0)
        held = replace(
            held,
            times=np.append(held.times[first:], chunk.times),
            values=np.append(held.values[first:], chunk.values),
        )
    # An on-change meter ends on one whole slot of its last value, which then holds.
    reach = SLOT if meter.on_change else longest_span(meter)
    flows.append(meter_flow(held, done, slot_of(int(held.times[-1]) + reach) + SLOT))

    flow = np.concatenate(flows)
    known = np.flatnonzero(~np.isnan(flow))
    slots = np.arange(known[0], min(known[-1] + 2, len(flow))) if len(known) else known
    max_gap = max(longest_hold(meter) - SLOT, SLOT) if meter.on_change else SLOT
    slotted = replace(meter, unit="m3/h", kind="flow", stamp="start", max_gap=max_gap)
    return MeterSeries(slotted, start + SLOT * slots, flow[slots], held.coefficient)


def _means(stretches: Spans, start: Instant, end: Instant) -> np.ndarray:
    count = len(range(start, end, SLOT))
    starts = np.maximum(stretches.starts - start, 0)
    ends = np.minimum(stretches.ends - start, count * SLOT)
    inside = (starts < ends) & ~np.isnan(stretches.flow)
    starts, ends, flow = starts[inside], ends[inside], stretches.flow[inside]

    # Cut spans at the slots' edges. A running sum would be shorter, but one absurd value would
    # drown every slot after it.
    slot = starts // SLOT
    pieces = (ends - 1) // SLOT - slot + 1
    if pieces.max(initial=1) > 1:
        slot = np.repeat(slot - np.cumsum(pieces) + pieces, pieces) + np.arange(pieces.sum())
        starts = np.maximum(np.repeat(starts, pieces), slot * SLOT)
        ends = np.minimum(np.repeat(ends, pieces), (slot + 1) * SLOT)
        flow = np.repeat(flow, pieces)
    share = (ends - starts) / SLOT
    covered = np.bincount(slot, share, count)

    # A reading counts for its own slot at once, but the seconds by which a late one overhangs
    # the next slot do not make that slot known.
    own = ((stretches.starts + stretches.ends)[inside] // 2 - start) // SLOT
    known = covered >= 0.5
    known[own[(own >= 0) & (own < count)]] = True
    total = np.bincount(slot, share * flow, count)
    return np.divide(total, covered, out=np.full(count, np.nan), where=known)
