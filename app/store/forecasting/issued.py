"""The forecasts as they were issued each midnight, rounded and compressed to a few kilobytes."""

import struct
import zlib
from typing import NamedTuple, Self

import numpy as np

from app.core.time import HOUR, SLOT, WEEK, Instant
from app.store.engine.database import Connection, upsert
from app.store.tables import issued_forecasts as issued

SLOTS, FIRST_DAY = WEEK // SLOT, 25 * HOUR // SLOT
MOST_BYTES = 4500  # with the row's overhead, a year of them is under 2 MB
FINEST = 2**-16  # of the highest flow
# The first day is scored by itself. A later day is scored with those of many other forecasts.
COARSENESS = np.where(np.arange(SLOTS) < FIRST_DAY, 1, 16)
HEADER = struct.Struct("<d")  # the flow that the first day is rounded to


class IssuedForecast(NamedTuple):
    series: np.ndarray  # p10, flow and p90 in m3/h, shape (3, SLOTS)
    uncorrected: np.ndarray  # the first day's flow without its correction. Empty if unknown

    def to_bytes(self) -> bytes:
        """As finely as fits. Only a noisy curve is rounded much, and its errors are far larger."""
        resolution = FINEST * (float(np.abs(self.series).max()) or 1)
        while len(packed := self._packed(resolution)) > MOST_BYTES:
            resolution *= 2
        return packed

    def _packed(self, resolution: float) -> bytes:
        """Delta encoding: each curve against the flow, and then each slot against the last."""
        p10, flow, p90 = _counts(self.series, resolution * COARSENESS)
        uncorrected = _counts(self.uncorrected[:FIRST_DAY], resolution)
        rows = [flow, p10 - flow, p90 - flow, uncorrected - flow[: len(uncorrected)]]
        deltas = np.diff(np.concatenate(rows), prepend=0)
        # Zigzag encoding and byte shuffling leave long runs of zeros in the high bytes.
        unsigned = np.where(deltas < 0, -2 * deltas - 1, 2 * deltas).astype("<u4")
        shuffled = unsigned.view(np.uint8).reshape(-1, 4).T
        return HEADER.pack(resolution) + zlib.compress(shuffled.tobytes())

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        [resolution] = HEADER.unpack_from(packed)
        shuffled = np.frombuffer(zlib.decompress(packed[HEADER.size :]), np.uint8).reshape(4, -1)
        unsigned = np.frombuffer(shuffled.T.tobytes(), "<u4").astype(int)
        counts = np.cumsum(np.where(unsigned % 2, -(unsigned + 1) // 2, unsigned // 2))
        flow, below, above, uncorrected = np.split(counts, SLOTS * np.arange(1, 4))
        series = np.array([flow + below, flow, flow + above]) * resolution * COARSENESS
        return cls(series, (uncorrected + flow[: len(uncorrected)]) * resolution)


def _counts(flows: np.ndarray, resolution: float | np.ndarray) -> np.ndarray:
    """Only zero becomes zero: whether a band holds a reading of 0 hangs on that."""
    counts = np.round(flows / resolution)
    return np.where(counts == 0, np.sign(flows), counts).astype(int)


def keep(
    connection: Connection, zone_id: int, start: Instant, model: int, forecast: IssuedForecast
) -> None:
    row = {"zone_id": zone_id, "start": start, "model": model, "series": forecast.to_bytes()}
    connection.execute(upsert(connection, issued).values(row).on_conflict_do_nothing())


def between(
    connection: Connection, zone_id: int, start: Instant, end: Instant
) -> dict[Instant, IssuedForecast]:
    """By their starts, oldest first."""
    query = issued.select().where(
        issued.c.zone_id == zone_id, issued.c.start >= start, issued.c.start < end
    )
    rows = connection.execute(query.order_by("start"))
    return {row.start: IssuedForecast.from_bytes(row.series) for row in rows}


def forget(connection: Connection, before: Instant) -> None:
    connection.execute(issued.delete().where(issued.c.start < before))
