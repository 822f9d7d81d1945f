"""The cues that make a forecast live: the errors just before its origin."""

from collections.abc import Callable

import numpy as np

from app.demand.curves import middle, smooth, standing_out, trailing
from app.demand.days import fading
from app.demand.outlook import DRAW, FURTHEST, View
from app.demand.time import DAY, HOUR, MINUTE, Duration


def latest_errors(view: View, then: np.ndarray, usual: np.ndarray) -> dict[str, np.ndarray]:
    """The longer a window, the further it reaches. `then` and `usual` are shapes, as in `cues`."""
    outlook, step = view.outlook, view.outlook.days.step
    errors, most = outlook.errors[:, :2], FURTHEST * outlook.spread[:, None]
    # A large error that also came a week before is a draw on a timer, and no news of what follows.
    repeated = middle(errors, outlook.errors[:, 7:9], 0)
    errors = errors - standing_out(repeated, DRAW * outlook.spread[:, None])
    clipped, habit = errors.clip(-most, most), (fading(7) / 9) @ outlook.lasting
    hours, furthest = trailing(clipped, HOUR), most * outlook.steadiness[:, None, None]
    clipped -= hours - hours.clip(-furthest, furthest)
    error, calm, shape, usually = map(
        _means_before(view), (errors, clipped, then[:, :2], habit[:, None])
    )
    cues = {f"step {back}": error(step, back) * np.exp(-view.ahead / 2) for back in range(2)}
    passed = view.step + HOUR // 2 // step < view.now
    today = passed * smooth(clipped[:, 0], HOUR)[view.morning, view.step]
    rise = (usual + 0.2) / (np.abs(shape(2 * HOUR, 0)) + 0.2)
    return cues | {
        "20 minutes": error(20 * MINUTE, 0) * view.within(1),
        "hour": error(HOUR, 0) * view.within(3),
        "8 hours": calm(8 * HOUR, 0) * view.within(24),
        "day": calm(DAY, 0) * view.within(96),
        "2 hours, as a share": error(2 * HOUR, 0) * rise * view.within(4),
        "day, as a share": calm(DAY, 0) * usual * view.within(48),
        "habit of the last hour": usually(HOUR, 0) * view.within(3),
        "this time today": today * view.within(72),
    }


def _means_before(view: View) -> Callable[[np.ndarray], Callable[[Duration, int], np.ndarray]]:
    """For values of today and yesterday: their mean over a window, some steps before the origin."""
    days, known = view.outlook.days, view.outlook.known[:, :2]
    origin = view.morning * (2 * days.steps + 1) + days.steps + view.now

    def running(values: np.ndarray) -> np.ndarray:
        joined = (values * known)[:, ::-1].reshape(len(known), -1)
        return np.cumsum(np.insert(joined, 0, 0, axis=1), 1).ravel()

    count = running(np.ones(1, np.float32))

    def means(values: np.ndarray) -> Callable[[Duration, int], np.ndarray]:
        total = running(values)

        def mean(width: Duration, back: int) -> np.ndarray:
            end = origin - back
            start = end - max(width // days.step, 1)
            return (total[end] - total[start]) / np.maximum(count[end] - count[start], 1)

        return mean

    return means
