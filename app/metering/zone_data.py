"""What is known of a zone: the one input of cleaning, training, forecasting and detection."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from app.core.calendar import Calendar
from app.core.time import ALWAYS, DAY, Duration, Instant, Period

Kind = Literal["flow", "volume", "totalizer", "level"]
Stamp = Literal["start", "end"]


@dataclass(frozen=True)
class Meter:
    id: str
    unit: str
    kind: Kind = "flow"
    stamp: Stamp = "start"
    max_gap: Duration | None = None
    on_change: bool = False  # silence means "unchanged", up to max_gap


class SlotFlows(NamedTuple):
    """Some slots' flows, as `resampling.meter_flow` gave them from all of their readings."""

    times: np.ndarray = np.empty(0, np.int64)  # of each slot's last reading
    flow: np.ndarray = np.empty(0)


@dataclass(frozen=True)
class MeterSeries:
    """A meter's readings, oldest first. A value that is not usable is NaN.

    Of a slot whose flow is in `condensed`, only a few readings need be kept.
    """

    meter: Meter
    times: np.ndarray
    values: np.ndarray
    coefficient: float = 1.0  # for a level: minus the tank's area in m2
    period: Period = ALWAYS  # when it is in service. At other times it counts as nothing
    condensed: SlotFlows = field(default_factory=SlotFlows)

    def in_service(self, times: np.ndarray | Instant) -> np.ndarray:
        return np.logical_and(self.period[0] <= times, times < self.period[1])

    def between(self, start: Instant, end: Instant) -> Self:
        rows = slice(*np.searchsorted(self.times, [start, end]))
        slots = slice(*np.searchsorted(self.condensed.times, [start, end]))
        condensed = SlotFlows(self.condensed.times[slots], self.condensed.flow[slots])
        return replace(self, times=self.times[rows], values=self.values[rows], condensed=condensed)


@dataclass(frozen=True)
class Weather:
    """Observed and forecast weather, oldest first, NaN where unknown."""

    times: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    temperature: np.ndarray = field(default_factory=lambda: np.empty(0))  # degrees Celsius
    rain: np.ndarray = field(default_factory=lambda: np.empty(0))  # mm, for one step

    def filled_from(self, other: "Weather") -> "Weather":
        """With the other's values where this has none. Rain is never counted twice."""
        times = np.union1d(self.times, other.times)
        temperature, rain = np.full((2, len(times)), np.nan)
        theirs, ours = np.searchsorted(times, other.times), np.searchsorted(times, self.times)
        temperature[theirs] = other.temperature
        rain[theirs] = np.where(self._has_rain_for(other.times), np.nan, other.rain)
        for merged, own in (temperature, self.temperature), (rain, self.rain):
            merged[ours] = np.where(np.isnan(own), merged[ours], own)
        return Weather(times, temperature, rain)

    def _has_rain_for(self, times: np.ndarray) -> np.ndarray:
        """A sum stands for as long as it is from the nearest other one, and at most for a day."""
        starts = self.times[~np.isnan(self.rain)]
        gaps = np.diff(starts, prepend=starts[:1] - DAY, append=starts[-1:] + DAY)
        ends = starts + np.minimum(gaps[:-1], gaps[1:]).clip(max=DAY)
        return np.searchsorted(starts, times, "right") > np.searchsorted(ends, times, "right")


@dataclass(frozen=True)
class ZoneData:
    meter_series: tuple[MeterSeries, ...]
    calendar: Calendar
    weather: Weather = field(default_factory=Weather)
    excluded: tuple[Period, ...] = ()
    # Those of them in which an operator says that no water flowed, or that a meter was wrong.
    no_water: tuple[Period, ...] = ()
    meter_faults: tuple[Period, ...] = ()
    # When the zone gained or lost an area, oldest first. Its demand takes a known step there.
    boundary_changes: tuple[Instant, ...] = ()

    def in_service(self) -> tuple[MeterSeries, ...]:
        """The meters in service at the newest usable reading, with the readings of their dates.

        They are the ones to wait for. Without such a reading, it is all of them.
        """
        dated = [series.between(*series.period) for series in self.meter_series]
        usable = [series.times[~np.isnan(series.values)] for series in dated]
        front = max((int(times[-1]) for times in usable if len(times)), default=None)
        return tuple(series for series in dated if front is None or series.in_service(front))

    def between(self, start: Instant, end: Instant) -> Self:
        """Keep that period's readings. Later weather stays: it stands for the weather forecast."""
        return replace(
            self, meter_series=tuple(series.between(start, end) for series in self.meter_series)
        )
