"""A reservoir's next 48 hours: the schedule, the level that follows, and whether it will hold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.supply.config import DEFAULTS, STEP_HOURS, SupplyConfig
from app.supply.flow_range import FlowRange
from app.supply.pumps import Pumps
from app.supply.reservoir import Outflow, Reservoir

Station = Pumps | FlowRange


class HoursLeft(NamedTuple):
    """Until the minimum level at the expected demand, or None if it holds for 48 hours."""

    stopped: float | None
    present: float | None
    full: float | None


class Shortfall(NamedTuple):
    hours: float  # until the level falls under the minimum
    volume: float  # m3 that are missing at the worst
    worst_hours: float  # until then


@dataclass(frozen=True)
class Plan:
    """Arrays have a value for each step.

    Attributes:
        flow: The inflow, in m3/h.
        level, low, high: In m at the step's start, at the expected demand, its p90 and its p10.
        energy: In kWh, if the station's power is known.
        saving: Against what level control would pay for as much water.
    """

    flow: np.ndarray
    level: np.ndarray
    low: np.ndarray
    high: np.ndarray
    starts: int | None
    shortfall: Shortfall | None
    energy: float | None
    cost: float | None
    saving: float | None


def plan(
    reservoir: Reservoir,
    station: Station,
    outflow: Outflow,
    inflow: float | None,
    prices: np.ndarray | None,
    config: SupplyConfig = DEFAULTS,
) -> Plan:
    """Schedule the station from its present `inflow`, in m3/h. `prices` are of a kWh, by step."""
    if inflow is None:
        inflow = 0.0 if isinstance(station, Pumps) else float(outflow.flow.mean())
    flow = station.schedule(reservoir, outflow, inflow, prices, config)
    net = flow - outflow.flow
    more, less = (np.diff(it, prepend=0) / STEP_HOURS for it in (outflow.above, outflow.below))
    level, low, high = (
        reservoir.levels(reservoir.storages(each))[:-1] for each in (net, net - more, net + less)
    )
    power, cost, saving = station.power(flow), None, None
    if power is not None and prices is not None:
        cost = STEP_HOURS * float(power @ prices)
        control = station.level_control(reservoir, outflow, inflow, config)
        if control.any() and (control_power := station.power(control)) is not None:
            control_cost = STEP_HOURS * float(control_power @ prices)
            saving = control_cost * float(flow.sum() / control.sum()) - cost
    return Plan(
        flow=flow,
        level=level,
        low=np.minimum(low, level),
        high=np.maximum(high, level),
        starts=station.count_starts(np.append(inflow, flow))
        if isinstance(station, Pumps)
        else None,
        shortfall=_shortfall(reservoir, net),
        energy=None if power is None else STEP_HOURS * float(power.sum()),
        cost=cost,
        saving=saving,
    )


def hours_left(
    reservoir: Reservoir, station: Station, outflow: np.ndarray, inflow: float | None
) -> HoursLeft:
    return HoursLeft(
        stopped=reservoir.hours_left(-outflow),
        present=None if inflow is None else reservoir.hours_left(inflow - outflow),
        full=reservoir.hours_left(station.most - outflow),
    )


def _shortfall(reservoir: Reservoir, net_inflow: np.ndarray) -> Shortfall | None:
    hours = reservoir.hours_left(net_inflow)
    if hours is None:
        return None
    storages = reservoir.storages(net_inflow)
    return Shortfall(hours, -float(storages.min()), STEP_HOURS * int(storages.argmin()))
