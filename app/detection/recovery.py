"""Following an event from its start, to the step at which flow is back."""

from typing import NamedTuple

import numpy as np

from app.detection.scale import Scale
from app.detection.window_residuals import Pace

CERTAINTY = 6.0  # the log of the odds at which flow counts as having returned


class Return(NamedTuple):
    first: int  # the step from which flow was back
    last: int  # and the one that decided it


def find_return(excess: np.ndarray, scale: Scale, pace: Pace, *, skip: int) -> Return | None:
    """Weigh "back to normal" against "still off", after the `skip` steps that raised the event."""
    early = excess[:skip][~np.isnan(excess[:skip])]
    size = np.median(early) if len(early) else 0.0
    noise = np.maximum(scale.jitter, scale.noise[0])
    # An alert that ends too soon is worse than one that lingers, so half way back is not back.
    highest = np.maximum(2 * scale.drift, size / 5)
    border = np.clip(size / 3, scale.noise[0] / 2, highest)
    most = CERTAINTY / (pace.widths[0] - 0.5)  # it takes as many steps to end as to raise
    # Each step's log odds of an excess of 0 against one of twice the border, with normal noise.
    odds = np.nan_to_num(2 * border * (border - excess) / noise**2).clip(-most, most)
    odds[:skip] = 0

    total = np.cumsum(odds)
    evidence = total - np.minimum.accumulate(total)  # a CUSUM
    back = np.flatnonzero(evidence >= CERTAINTY)
    if not len(back):
        return None
    return Return(int(np.flatnonzero(evidence[: back[0]] == 0)[-1]) + 1, int(back[0]))
