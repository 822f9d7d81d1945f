"""Meters that are stuck on one value. One that stays at zero is left to the flow rules."""

import numpy as np

from app.core.time import HOUR, SLOT, Instant
from app.detection.alert import Alert
from app.detection.measured import Measured
from app.forecasting.forecast import CONTEXT
from app.metering.cleaning.extent import usual_peak
from app.metering.cleaning.flat import SHORTEST, flat_runs, is_fixed_draw
from app.metering.zone_data import Meter

LOOK_EVERY = HOUR // 2
STILL = 0.02  # of its value: a meter that moves more is not stuck


def judge_stuck(alerts: list[Alert], measured: Measured, since: Instant, until: Instant) -> None:
    """Every half hour, ask cleaning what it makes of the readings up to then."""
    for series, flow in zip(measured.data.meter_series, measured.meters, strict=True):
        own = (a for a in alerts if a.kind == "meter_stuck" and a.meter == series.meter.id)
        stuck = next((alert for alert in own if alert.stands), None)
        for end in range(since + SLOT, until + SLOT, SLOT):
            if stuck:
                if _moves(flow[measured.slots(end - SLOT, end)], stuck.normal or 0.0):
                    stuck.ended, stuck = measured.decided(end), None
            elif end % LOOK_EVERY == 0 and (stuck := _stuck(measured, series.meter, flow, end)):
                alerts.append(stuck)


def _stuck(measured: Measured, meter: Meter, flow: np.ndarray, end: Instant) -> Alert | None:
    slots = measured.slots(end - CONTEXT, end)
    flow, level = flow[slots], float(flow[slots][-1])
    if not abs(level) > 0 or _moves(flow[-SHORTEST // SLOT :], level):
        return None
    flat = flat_runs(meter, flow, int(measured.step[slots][-1]))
    moving = np.flatnonzero(~flat & ~np.isnan(flow))
    if not flat[-1] or not len(moving):  # of a meter that has never moved, nothing is known
        return None
    if is_fixed_draw(flow, flat, max(map(usual_peak, measured.meters[:, slots]))):
        return None
    first = int(moving[-1] + flat[moving[-1] :].argmax())
    began = end - SLOT * (len(flow) - first)
    return Alert("meter_stuck", began, measured.decided(end), meter=meter.id, normal=level)


def _moves(flow: np.ndarray, level: float) -> bool:
    return bool((np.abs(flow - level) > STILL * abs(level)).any())
