"""The tuning constants of leakage and volumes."""

from dataclasses import dataclass

from app.core.time import DAY, HOUR, Duration


@dataclass(frozen=True)
class LeakageConfig:
    # Night flow
    best_weeks: int = 4
    """A level counts as held if it was the median of so many weeks of nights."""
    history_weeks: int = 156
    """How far back the best level is sought."""
    trend_weeks: int = 13
    """The weeks of the trend line, and of the rate of rise."""
    min_trend_weeks: int = 4
    """How many of them must be known for that rate."""
    repair_nights: int = 7
    """The nights on each side of a repair that show what it saved."""
    min_repair_nights: int = 3
    """How many of them must be known."""

    # The estimate of a gap
    pattern_half_life_days: float = 14
    """The distance at which another day has half the weight in a day's pattern."""
    other_weekday_weight: float = 0.1
    """The weight of the other days of its class, such as Tuesday's for a Friday."""
    other_class_weight: float = 0.001
    """The weight of all other days, which count only where there is nothing better."""
    level_window: tuple[Duration, Duration] = (HOUR, 2 * DAY)
    """The level on each side of a gap is taken over the gap's length, within these bounds."""
