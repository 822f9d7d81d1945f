"""A simulated town. Everything is a function of time and seed, so a feed can resume anywhere."""

import numpy as np

from app.core.time import DAY, EPOCH, HOUR, MINUTE, SLOT, WEEK, local_time

YEAR = 365.2425 * DAY


def simulated_flow(
    times: np.ndarray, *, timezone: str = "UTC", mean: float = 100.0, seed: int = 0
) -> np.ndarray:
    times = np.asarray(times, np.int64)
    local = local_time(times, timezone)
    hour = local % DAY / HOUR
    # The day turns at three in the morning, when a change of shape does not show.
    weekend = ((local - 3 * HOUR) // DAY + EPOCH.weekday()) % 7 >= 5
    early, late, morning, evening, night = _uniform(np.arange(5), seed, 0) - 0.5
    summer = np.cos(2 * np.pi * (times - 200 * DAY) / YEAR)

    def peak(at: float | np.ndarray, hours: float | np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * (((hour - at + 12) % 24 - 12) / hours) ** 2)

    shape = (
        0.36
        + 0.14 * night
        + (1 + 0.4 * morning) * peak(7.4 + early + 2 * weekend, 1 + 0.5 * weekend)
        + 0.78 * peak(12.6, 3.2)
        + (0.95 + 0.3 * evening + 0.12 * summer * (1 + _value_noise(times, 3 * DAY, seed, 1)))
        * peak(19.6 + late, 2)
    )
    level = (
        1
        + 0.07 * summer
        + 0.03 * _value_noise(times, 9 * DAY, seed, 2)
        + 0.02 * _value_noise(times, DAY, seed, 3)
        + 0.025 * _value_noise(times, 90 * MINUTE, seed, 4)
    )
    noise = 0.05 * (_uniform(times, seed, 5) - _uniform(times, seed, 6))
    return mean * (shape * level + noise * np.sqrt(shape)) / 0.98  # the shape's own mean


def with_faults(times: np.ndarray, values: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Add a spike about every four days, and a gap and a stuck run about every two weeks."""
    values = np.where(_uniform(times // SLOT, seed, 7) < SLOT / (4 * DAY), 9 * values, values)
    # A live feed comes a reading at a time, so the stuck value cannot be an earlier reading's.
    stuck = _during(times, 3 * HOUR, seed, 8)
    values = np.where(stuck, np.round(10 + 40 * _uniform(times // WEEK, seed, 9), 1), values)
    kept = ~_during(times, 2 * HOUR, seed, 10)
    return times[kept], values[kept]


def _during(times: np.ndarray, length: int, seed: int, stream: int) -> np.ndarray:
    return _uniform(times // length, seed, stream) < length / (2 * WEEK)


def _value_noise(times: np.ndarray, period: int, seed: int, stream: int) -> np.ndarray:
    """A smooth curve between -1 and 1 that takes a new direction each period."""
    knot, along = times // period, (1 - np.cos(np.pi * (times % period) / period)) / 2
    here, there = _uniform(knot, seed, stream), _uniform(knot + 1, seed, stream)
    return 2 * (here + along * (there - here)) - 1


def _uniform(keys: np.ndarray, seed: int, stream: int) -> np.ndarray:
    """A number in [0, 1) for each key, by the SplitMix64 hash."""
    salt = np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)
    bits = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + salt
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53
