"""The cues that make a forecast live: the errors just before its origin."""

import numpy as np

from app.core.time import DAY, HOUR, MINUTE, Duration
from app.forecasting.days import fading
from app.forecasting.features.residuals import DRAW, FURTHEST, View
from app.forecasting.smoothing import middle, smooth, standing_out, trailing

LEAST_SHAPE = 0.2  # added to both sides of a ratio of shapes, since a night's may be near zero


def latest_errors(view: View, past_shapes: np.ndarray, shape: np.ndarray) -> dict[str, np.ndarray]:
    """The longer a window, the further ahead it reaches. `shape` is the target's usual one."""
    outlook, step = view.outlook, view.outlook.days.step
    spread = outlook.spread[:, None]
    # A large error that also came a week before is a draw on a timer, and no news of what follows.
    errors, a_week_before = outlook.errors[:, :2], outlook.errors[:, 7:9]
    errors = errors - standing_out(middle(errors, a_week_before, 0), DRAW * spread)
    calmed = _calmed(errors, FURTHEST * spread, outlook.steadiness)
    habit = (fading(7) / 9) @ outlook.lasting  # the weights sum to about 1

    count = _running(view, np.ones(1, np.float32))
    origin = view.morning * (2 * outlook.days.steps + 1) + outlook.days.steps + view.now

    def mean(total: np.ndarray, width: Duration, back: int = 0) -> np.ndarray:
        """Over the window that ends so many steps before each row's origin."""
        end = origin - back
        start = end - max(width // step, 1)
        return (total[end] - total[start]) / np.maximum(count[end] - count[start], 1)

    error, calm, usual, habitual = (
        _running(view, values) for values in (errors, calmed, past_shapes[:, :2], habit[:, None])
    )
    rise = (shape + LEAST_SHAPE) / (np.abs(mean(usual, 2 * HOUR)) + LEAST_SHAPE)
    passed_today = view.step + HOUR // 2 // step < view.now  # all of the hour around that time
    today = passed_today * smooth(calmed[:, 0], HOUR)[view.morning, view.step]
    next_steps = np.exp(-view.ahead / 2)
    return {
        "last step": mean(error, step) * next_steps,
        "step before": mean(error, step, back=1) * next_steps,
        "20 minutes": mean(error, 20 * MINUTE) * view.within(hours=1),
        "hour": mean(error, HOUR) * view.within(hours=3),
        "8 hours": mean(calm, 8 * HOUR) * view.within(hours=24),
        "day": mean(calm, DAY) * view.within(hours=96),
        "2 hours, as a share": mean(error, 2 * HOUR) * rise * view.within(hours=4),
        "day, as a share": mean(calm, DAY) * shape * view.within(hours=48),
        "habit of the last hour": mean(habitual, HOUR) * view.within(hours=3),
        "this time today": today * view.within(hours=72),
    }


def _calmed(errors: np.ndarray, most: np.ndarray, steadiness: np.ndarray) -> np.ndarray:
    """Clip each step's error, and then each hour's mean, so that a burst does not reach far."""
    clipped = errors.clip(-most, most)
    hours, furthest = trailing(clipped, HOUR), most * steadiness[:, None, None]
    clipped -= hours - hours.clip(-furthest, furthest)
    return clipped


def _running(view: View, values: np.ndarray) -> np.ndarray:
    """Running totals of the known values of ages 0 and 1.

    They are flat: for each morning a zero, then yesterday's steps, then today's.
    """
    known = view.outlook.known[:, :2]
    joined = (values * known)[:, ::-1].reshape(len(known), -1)
    return np.cumsum(np.insert(joined, 0, 0, axis=1), 1).ravel()
