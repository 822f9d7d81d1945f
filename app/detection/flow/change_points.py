"""The two tests of a high or low flow: has it begun, and is it over?"""

from typing import NamedTuple

import numpy as np

from app.core.arrays import ratio
from app.core.time import HOUR
from app.detection.config import DetectionConfig
from app.detection.flow.residuals import WindowResiduals, despike, window_residuals
from app.detection.flow.scale import ResidualScale


class ChangePoint(NamedTuple):
    began: int  # the step in which the flow changed
    decided: int  # the step that made it certain
    upward: bool  # whether the series that was tested rose


def find_onset(
    residuals: np.ndarray,
    neighbours: np.ndarray,
    scale: ResidualScale,
    allowance: np.ndarray,
    skip: int,
    config: DetectionConfig,
) -> ChangePoint | None:
    """The first step at which flow has left its forecast: a moving-average control chart.

    From each window residual go the parts that the residuals before it predict and that the
    zone's neighbours share. The rest, in standard deviations, is compared with a threshold.

    `residuals` is in m3/h, shape (steps,), and `scale` is at those steps. `neighbours` holds its
    estimates from them, shape (neighbours, steps). `allowance`, shape (2, steps), is the m3/h by
    which flow may be under and over at no cost. The first `skip` steps only fill the windows.
    """
    resolution, spike_limit = scale.resolution, config.spike_limit * scale.jitter
    tested, scale = np.arange(skip, len(residuals)), scale.of_steps(slice(skip, None))
    own = window_residuals(residuals, spike_limit, resolution, tested)
    recent, prior, prior_missing = own
    unexplained = own.unexplained(scale.persistence)  # by window and step, as all below
    if np.isnan(neighbours).all():
        shared, noise = np.zeros_like(recent), scale.noise * scale.lone_factor[:, None]
    else:
        theirs = window_residuals(neighbours, spike_limit, resolution, tested)
        shared, noise = _shared(theirs, prior, np.sign(unexplained), scale, config)
    predicted = recent - unexplained + shared
    sign = np.sign(recent - predicted)
    excess = np.minimum(sign * (recent - predicted), sign * recent / config.share_beyond_forecast)
    # What a repair made up before the window is in `predicted`, and is not allowed twice.
    made_up = np.where(predicted > config.growth_drifts * scale.drift, predicted, 0)
    excess -= np.where(
        sign > 0, np.maximum(allowance[1, tested] - made_up, 0), allowance[0, tested]
    )

    # The noise is widened where the time before a window was far off, or was not measured.
    disturbance = np.minimum(np.abs(prior[..., 1:]).mean(-1) / scale.drift, config.max_disturbance)
    noise = noise * np.sqrt(1 + config.disturbance_weight * (disturbance**2 - 1))
    z_scores = np.nan_to_num(excess / np.hypot(noise, prior_missing * scale.drift))
    low, high = scale.thresholds[..., None] / np.sqrt(config.sensitivity)
    exceedance = z_scores / np.where(sign > 0, high, low)
    if not len(crossed := np.flatnonzero(exceedance.max(0) > 1)):
        return None

    # It began, within the window that crossed furthest, where the cumulative sum of what exceeds
    # half its size starts to climb.
    last, window = skip + int(crossed[0]), exceedance[:, crossed[0]].argmax()
    at = window, crossed[0]
    side, half_way = sign[at], (recent[at] + predicted[at]) / 2
    steps = slice(max(last + 1 - resolution.window_steps[window], 0), last + 1)
    despiked = despike(residuals[: last + 1], spike_limit[: last + 1], resolution)[steps]
    gains = side * (despiked - half_way) * ~np.isnan(residuals[steps])
    return ChangePoint(last - int(np.cumsum(gains[::-1]).argmax()), last, bool(side > 0))


def _shared(
    theirs: WindowResiduals,
    prior: np.ndarray,
    sign: np.ndarray,
    scale: ResidualScale,
    config: DetectionConfig,
) -> tuple[np.ndarray, np.ndarray]:
    """The part of each window residual that neighbours account for, and the noise of the rest.

    Both are in m3/h, shape (windows, steps), as is the `sign` of the zone's own residual. `prior`
    holds its residuals before each window.
    """
    # A neighbour that was far further off than this zone has had an event of its own.
    further = (np.abs(theirs.prior) - 2 * np.abs(prior[:, None])).max(-1)
    disturbed = further > config.max_disturbance * scale.drift
    each = np.where(disturbed, np.nan, theirs.unexplained(scale.persistence)).swapaxes(0, 1)
    count = (~np.isnan(each)).sum(0)
    shared = scale.sharing[:, None] * ratio(np.nansum(each, 0), count)
    # Where they stray far the other way, they have an event of their own and tell nothing.
    usable = (count > 0) & (sign * shared > -config.max_neighbour_harm * scale.noise)
    shared, noise = shared * usable, scale.noise * np.where(usable, 1, scale.lone_factor[:, None])
    # The lower median: a burst in one of two neighbours is not common to them.
    [common] = np.take_along_axis(np.sort(each, 0), (count[None] - 1) // 2, 0)
    is_common = (common > config.common_rise * noise) & (sign > 0)
    return np.where(is_common, np.maximum(common, shared), shared), noise


def find_recovery(
    excess: np.ndarray,
    size: np.ndarray,
    usual: np.ndarray,
    ages: np.ndarray,
    scale: ResidualScale,
    skip: int,
    config: DetectionConfig,
) -> ChangePoint | None:
    """The step from which an event's excess is gone: Page's CUSUM of log likelihood ratios.

    `excess` is in m3/h, shape (steps,), and like the event's first `size` is positive for a low
    flow too. That size, the `usual` flow of its baseline, its `ages` and `scale` are at those
    steps. The first `skip` decide nothing.
    """
    resolution = scale.resolution
    # An older baseline errs for hours on end, so each step says less.
    lasting = np.minimum(ages / config.baseline_ageing, 1) ** 2 * HOUR / resolution.step
    variance = np.maximum(scale.jitter, scale.noise[0]) ** 2 + lasting * scale.drift**2
    # An alert that ends too soon is worse than one that lingers, so half way back is not back.
    cap = np.minimum(size / config.recovery_cap_divisor, config.recovery_cap_share * usual)
    cap = np.maximum(config.recovery_cap * scale.drift, cap)
    boundary = np.clip(size / config.recovery_divisor, config.recovery_floor * scale.noise[0], cap)
    # Each step's log odds of an excess of 0 against one of twice the boundary, with normal noise.
    # They are limited, so that it takes as many steps to end an alert as to raise one.
    limit = config.recovery_log_odds / (resolution.window_steps[0] - 0.5)
    log_odds = np.nan_to_num(2 * boundary * (boundary - excess) / variance).clip(-limit, limit)

    total = np.cumsum(np.append(0, log_odds))
    cusum = total - np.minimum.accumulate(total)  # before each step, and after the last
    sure = (cusum[1:] >= config.recovery_log_odds) & ~np.isnan(excess)
    if not len(crossed := np.flatnonzero(sure[skip:])):
        return None
    last = skip + int(crossed[0])
    return ChangePoint(int(np.flatnonzero(cusum[: last + 1] == 0)[-1]), last, upward=False)
