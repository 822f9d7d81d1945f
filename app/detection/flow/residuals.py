"""The forecast's residuals over the last minutes and hours.

Residuals are in m3/h, with the steps on their last axis, and NaN where no flow was measured.
"""

from typing import NamedTuple

import numpy as np

from app.core.time import MINUTE, Duration

# These two shape a stored reference forecast: a change needs a new `reference.FORMAT_VERSION`.
WINDOWS = MINUTE * np.array([15, 30, 60, 120, 240])
PRIOR_SPANS = MINUTE * np.array([15, 45, 120])  # each ends where a window begins

MAX_RESIDUAL = 1e9  # m3/h: more would drown the digits of a running sum


class Resolution(NamedTuple):
    """How finely a zone's meters tell its flow."""

    step: Duration
    steps_per_reading: int  # 2 if a reading can straddle two steps, else 1

    @property
    def window_steps(self) -> np.ndarray:
        """The length of each window in steps. None rests on a single reading."""
        return np.maximum(WINDOWS // self.step, self.steps_per_reading + 1)


class WindowResiduals(NamedTuple):
    """Moving averages of the despiked residuals, over the windows that end at each step."""

    recent: np.ndarray  # shape (windows, ..., steps); NaN at a step that was not measured
    prior: np.ndarray  # just before each window, shape (windows, ..., steps, prior spans)
    prior_missing: np.ndarray  # the unmeasured share of the middle prior span, shaped as `recent`

    def unexplained(self, persistence: np.ndarray) -> np.ndarray:
        """`recent`, less the part that the prior residuals predict: a warm day is no burst."""
        return self.recent - np.einsum("w...p,wp->w...", self.prior, persistence)


def window_residuals(
    residuals: np.ndarray, spike_limit: np.ndarray, resolution: Resolution, steps: np.ndarray
) -> WindowResiduals:
    """Average `residuals`, shape (..., all steps), over the windows that end at those `steps`.

    No window uses a step after its end. `spike_limit` is as for `despike`.
    """
    filled, lag, widths = _filled(residuals), resolution.steps_per_reading, resolution.window_steps
    despiked, unknown = despike(residuals, spike_limit, resolution), np.isnan(residuals)
    # A window's newest reading has no neighbour after it yet, so it is clipped to the two before.
    newest = _clip(filled, _lagged(filled, lag), _lagged(filled, 2 * lag), spike_limit)
    ends, spans = steps + 1, np.maximum(PRIOR_SPANS // resolution.step, 1)
    correction = np.where(unknown[..., steps], np.nan, _sums(newest - despiked, ends - lag, ends))

    starts = ends - widths[:, None]
    recent = (_sums(despiked, starts, ends[None]) + correction[..., None, :]) / widths[:, None]
    prior = _sums(despiked, starts[..., None] - spans, starts[..., None]) / spans
    missing = _sums(unknown, starts - spans[1], starts) / spans[1]
    windows_axis = residuals.ndim - 1
    return WindowResiduals(*(np.moveaxis(x, windows_axis, 0) for x in (recent, prior, missing)))


def despike(residuals: np.ndarray, spike_limit: np.ndarray, resolution: Resolution) -> np.ndarray:
    """Clip each residual to within `spike_limit` (m3/h, by step) of its neighbours' range.

    The shape is kept, and NaN becomes 0. A median filter would also cut what cancels in a mean.
    """
    filled, lag = _filled(residuals), resolution.steps_per_reading
    following = _lagged(filled[..., ::-1], lag)[..., ::-1]
    return _clip(filled, _lagged(filled, lag), following, spike_limit)


def _clip(values: np.ndarray, one: np.ndarray, other: np.ndarray, margin: np.ndarray) -> np.ndarray:
    return np.clip(values, np.minimum(one, other) - margin, np.maximum(one, other) + margin)


def _filled(residuals: np.ndarray) -> np.ndarray:
    """What was not measured counts as having been forecast well, which raises nothing."""
    return np.where(np.isnan(residuals), 0, residuals.clip(-MAX_RESIDUAL, MAX_RESIDUAL))


def _sums(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of `values[..., start:end]`, for each start and end. A step before the first counts as 0."""
    totals = np.cumulative_sum(values, axis=-1, include_initial=True)
    return totals.take(ends, -1, mode="clip") - totals.take(starts, -1, mode="clip")


def _lagged(values: np.ndarray, steps: int) -> np.ndarray:
    lagged = np.zeros_like(values)
    lagged[..., steps:] = values[..., :-steps]
    return lagged
