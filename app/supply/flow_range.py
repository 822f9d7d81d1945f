"""A works or a variable-speed station, which gives any flow in a range. A linear programme."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from app.supply.config import STEP_HOURS, SupplyConfig
from app.supply.reservoir import Outflow, Reservoir


@dataclass(frozen=True)
class FlowRange:
    """The least and the most flow in each step, in m3/h, and the kWh that a m3 takes if known."""

    least: np.ndarray
    most: np.ndarray
    specific_energy: float | None

    def power(self, flow: np.ndarray) -> np.ndarray | None:
        return None if self.specific_energy is None else self.specific_energy * flow

    def schedule(
        self,
        reservoir: Reservoir,
        outflow: Outflow,
        inflow: float,
        prices: np.ndarray | None,
        config: SupplyConfig,
    ) -> np.ndarray:
        """The flow in each step that costs least, or with no prices changes least.

        Changes are counted from the present `inflow`. The storage is the sum of layers, each
        with its own cost, so that the limits are soft and there is always a solution.
        """
        steps, bounds = len(outflow.flow), reservoir.bounds(outflow, config, steady=prices is None)
        first, last = np.eye(steps)[[0, -1]]
        change = config.steady_hours if prices is None else config.change_hours
        energy = 0.0 if prices is None else STEP_HOURS * prices / (np.abs(prices).mean() or 1)
        # A change that can wait does wait, since a later forecast may show it to be needless.
        change_cost = change * np.linspace(1.01, 1, steps)
        reserve = np.maximum(bounds.reserve, last * bounds.final)
        in_reserve = STEP_HOURS * config.reserve_cost + last * config.final_cost
        unknowns = {  # each has a value for every step: its cost, least and most
            "flow": (energy, self.least, self.most),
            "rise": (change_cost, 0, np.inf),
            "fall": (change_cost, 0, np.inf),
            "overflow": (config.overflow_cost, 0, np.inf),
            "under the minimum": (-STEP_HOURS * config.shortfall_cost, -np.inf, 0),
            "in the reserve": (-in_reserve, 0, reserve),
            "free": (0, 0, bounds.ceiling - reserve),
            "in the headroom": (
                STEP_HOURS * config.headroom_cost,
                0,
                max(bounds.capacity, reservoir.storage) - bounds.ceiling,
            ),
        }
        cost, least, most = (
            np.concatenate([np.broadcast_to(part, steps) for part in parts])
            for parts in zip(*unknowns.values(), strict=True)
        )
        same = sparse.eye_array(steps)
        difference = same - sparse.eye_array(steps, k=-1)
        changes = [difference, -same, same, *[None] * 5]
        balance = [-STEP_HOURS * same, None, None, same, *[difference] * 4]
        known = [first * inflow, first * reservoir.storage - STEP_HOURS * outflow.flow]
        solved = linprog(  # type: ignore[call-overload]  # its stubs know no sparse matrix
            cost,
            A_eq=sparse.block_array([changes, balance]),
            b_eq=np.concatenate(known),
            bounds=np.column_stack([least, most]),
        )
        return np.clip(solved.x[:steps], self.least, self.most)

    def level_control(
        self, reservoir: Reservoir, outflow: Outflow, inflow: float, config: SupplyConfig
    ) -> np.ndarray:
        """The flows of proportional control: the most when low, and the least when full."""
        _, low, full = np.multiply(config.control_fillings, reservoir.capacity)
        storage, flows = reservoir.storage, []
        for least, most, demand in zip(self.least, self.most, outflow.flow, strict=True):
            flows.append(np.interp(storage, [low, full], [most, least]))
            storage = reservoir.after(storage, flows[-1] - demand)
        return np.array(flows)
