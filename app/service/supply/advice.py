"""A plan's next change, in an operator's words."""

from typing import NamedTuple

import numpy as np

from app.core.time import Instant, moment_of
from app.core.units import to_m3h
from app.service.supply.plans import PlanInputs
from app.supply.pumps import Pumps

LEAST_CHANGE = 0.01  # of the highest flow: less is within what an inflow meter can tell


class Change(NamedTuple):
    time: Instant
    flow: float  # m3/h
    text: str


def next_change(inputs: PlanInputs) -> Change | None:
    """The first step that differs from the one before it, or from what runs now."""
    station, flow = inputs.station, inputs.plan.flow
    before = np.append(inputs.inflow or 0.0, flow[:-1])
    if isinstance(station, Pumps):
        changed = station.mode_of(before) != station.mode_of(flow)
    else:
        changed = np.abs(flow - before) > LEAST_CHANGE * station.most.max()
    if not changed.any():
        return None
    step = int(changed.argmax())
    time, old, new = int(inputs.times[step]), float(before[step]), float(flow[step])
    action = _action(inputs, old, new)
    return Change(time, new, f"{action[0].upper()}{action[1:]} {_when(inputs, time)}")


def _action(inputs: PlanInputs, old: float, new: float) -> str:
    station, unit = inputs.station, inputs.site.settings.unit
    if isinstance(station, Pumps):
        were, will = station.pumps_at(old), station.pumps_at(new)
        switched = {"stop": sorted(were - will), "start": sorted(will - were)}
        if actions := [
            f"{verb} {' and '.join(pumps)}" for verb, pumps in switched.items() if pumps
        ]:
            return ", then ".join(actions)
    figure = np.format_float_positional(new / to_m3h(unit), 3, fractional=False, trim="-")
    return f"set the flow to {figure} {unit}"


def _when(inputs: PlanInputs, time: Instant) -> str:
    now, then = (moment_of(each, inputs.timezone) for each in (inputs.gauges.now, time))
    if time <= inputs.gauges.now:
        return "now"
    days = (then.date() - now.date()).days
    return f"{('', 'tomorrow ', f'on {then:%A} ')[min(days, 2)]}at {then:%H:%M}"
