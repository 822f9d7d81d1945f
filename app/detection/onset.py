"""Finding the step at which flow has left its forecast."""

from typing import NamedTuple

import numpy as np

from app.detection.scale import Scale
from app.detection.window_residuals import Contrast, Pace, steadied

UNREST, MOST_UNREST = 0.1, 6  # how much a forecast that is already far off widens the usual error
BEYOND = 0.5  # the share of a rise that must lie above the forecast: the end of a dip is no burst


class Onset(NamedTuple):
    first: int  # the step in which it began
    last: int  # and the one that decided it
    high: bool


def find_onset(
    errors: np.ndarray,
    scale: Scale,
    pace: Pace,
    *,
    skip: int,
    allowed: tuple[np.ndarray, np.ndarray],
    sensitivity: float,
) -> Onset | None:
    """The first after `skip` steps. `allowed` is how far flow may be under and over, by step."""
    contrast = Contrast.of(errors, scale.jitter, pace)
    # These are by window and step. `normal` is the error that those before the window predict.
    recent, normal = contrast.recent, (contrast.prior * scale.weights[:, None]).sum(-1)
    sign = np.sign(recent - normal)
    excess = np.minimum(sign * (recent - normal), sign * recent / BEYOND)
    excess -= np.where(sign > 0, allowed[1], allowed[0])
    low, high = scale.thresholds[..., None] / np.sqrt(sensitivity)
    scores = np.nan_to_num(excess / _usual_size(contrast, scale)) / np.where(sign > 0, high, low)
    crossed = np.flatnonzero(scores[:, skip:].max(0) > 1)
    if not len(crossed):
        return None

    last = skip + int(crossed[0])
    window = scores[:, last].argmax()
    side, half_way = sign[window, last], (recent[window, last] + normal[window, last]) / 2
    steps = slice(max(last + 1 - pace.widths[window], 0), last + 1)
    steady = steadied(errors[: last + 1], scale.jitter[: last + 1], pace)[steps]
    # It began where the sum of what exceeds half its size starts to climb.
    gains = side * (steady - half_way) * ~np.isnan(errors[steps])
    return Onset(last - int(np.cumsum(gains[::-1]).argmax()), last, bool(side > 0))


def _usual_size(contrast: Contrast, scale: Scale) -> np.ndarray:
    """The noise, widened where the time before a window was far off or was not measured."""
    unrest = np.minimum(np.abs(contrast.prior[..., 1:]).mean(-1) / scale.drift, MOST_UNREST)
    noise = scale.noise * np.sqrt(1 + UNREST * (unrest**2 - 1))
    return np.hypot(noise, contrast.unseen * scale.drift)
