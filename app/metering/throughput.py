"""The water that really passed a zone's meters, however unusual it was.

Learning leaves out bursts, outages and excluded periods. Volumes and night flows must not.
"""

import numpy as np
from scipy import ndimage

from app.core.time import MINUTE, SLOT
from app.metering.cleaning.extent import usual_peak
from app.metering.zone import Demand, Flag

SHORTEST_BURST = 30 * MINUTE  # of a flow that cleaning takes for a spike
LARGEST_BURST = 50  # usual peaks


def throughput_of(found: Demand) -> np.ndarray:
    """Each slot's flow in m3/h, shape (slots,): NaN in a gap, and where a meter is in doubt."""
    flag = found.flag if found.meter_flag is None else found.meter_flag
    trusted = np.isin(flag, [Flag.USED, Flag.OUTAGE])
    largest = LARGEST_BURST * usual_peak(found.flow[trusted]) if trusted.any() else np.inf
    high = (flag == Flag.SPIKE) & (found.flow > 0) & (found.flow < largest)
    runs, _ = ndimage.label(high)
    lasting = np.bincount(runs)[runs] * SLOT >= np.maximum(SHORTEST_BURST, 2 * found.step)
    return np.where(trusted | (high & lasting), found.flow, np.nan)


def flow_in_supply(found: Demand) -> np.ndarray:
    """The throughput of `metered` slots, with NaN in an outage: it shows neither use nor leaks."""
    return np.where(found.flag == Flag.OUTAGE, np.nan, throughput_of(found))
