"""A station whose pumps are on or off, scheduled by dynamic programming."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.supply.config import STEP_HOURS, SupplyConfig
from app.supply.reservoir import Bounds, Outflow, Reservoir

_FORBIDDEN = 1e30  # a cost; infinity would not survive interpolation


@dataclass(frozen=True)
class Pumps:
    """A station's modes in order of flow. The first is off.

    Attributes:
        flows, powers: In m3/h and kW, shape (modes,).
        running: The names of the pumps that run in each mode.
        available: Whether a mode may be used in a step, shape (steps, modes).
        new_day: Whether a step is on a later day than the one before it, shape (steps,).
        max_starts: In a day, of all pumps together.
        inflow_today: Measured in each slot, from just before the first step's day began.
    """

    flows: np.ndarray
    powers: np.ndarray
    running: tuple[frozenset[str], ...]
    available: np.ndarray
    new_day: np.ndarray
    max_starts: int | None
    inflow_today: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        """How many pumps start between two modes, shape (from, to)."""
        return np.array([[len(new - old) for new in self.running] for old in self.running])

    @property
    def most(self) -> np.ndarray:
        """The highest flow in each step."""
        return (self.available * self.flows).max(axis=1)

    @property
    def starts_left(self) -> int:
        """For today. A slot between two others' flows holds a switch, and is no mode of its own."""
        flow = self.inflow_today[~np.isnan(self.inflow_today)]
        changes, switching = np.diff(self.mode_of(flow)), np.zeros(len(flow), bool)
        switching[1:-1] = changes[:-1] * changes[1:] > 0
        return max((self.max_starts or 0) - self.count_starts(flow[~switching]), 0)

    def mode_of(self, flow: np.ndarray | float) -> np.ndarray:
        return np.abs(np.subtract.outer(flow, self.flows)).argmin(axis=-1)

    def power(self, flow: np.ndarray) -> np.ndarray:
        return self.powers[self.mode_of(flow)]

    def pumps_at(self, flow: float) -> frozenset[str]:
        return self.running[int(self.mode_of(flow))]

    def count_starts(self, flow: np.ndarray) -> int:
        modes = self.mode_of(flow)
        return int(self.starts[modes[:-1], modes[1:]].sum())

    def schedule(
        self,
        reservoir: Reservoir,
        outflow: Outflow,
        inflow: float,
        prices: np.ndarray | None,
        config: SupplyConfig,
    ) -> np.ndarray:
        """The flow in each step that costs least, or with no prices changes least.

        The state is the storage, the mode, and the starts that are left for the day. A backward
        pass finds the cost to go from each state, on a grid of storages. A forward pass then
        follows it from the exact storage. As it begins in the mode that runs now, a new plan
        switches only for a gain that is worth the start.
        """
        bounds = reservoir.bounds(outflow, config, steady=prices is None)
        grid = np.linspace(0, bounds.capacity, config.storage_points)
        gain = (self.flows - outflow.flow[:, None]) * STEP_HOURS
        running, switching = self._costs(prices, config)
        left_after, switching = self._limited(switching)
        modes, penalty = np.arange(len(self.flows)), _penalties(bounds, config)

        def cost_of_modes(step: int, storages: np.ndarray, later: np.ndarray) -> np.ndarray:
            """Of this step and all later ones, shape (starts left, modes, storages)."""
            reached = storages + gain[step, :, None]
            own = running[step, :, None] + penalty(step, reached)
            return own + _interpolate(later, reached / grid[1])

        missing = np.maximum(bounds.final - grid, 0)
        to_go = np.broadcast_to(config.final_cost * missing, (*switching.shape[:2], len(grid)))
        after_step = {}
        for step in reversed(range(len(gain))):
            after_step[step] = to_go
            costs = cost_of_modes(step, grid, to_go)[left_after, modes]
            to_go = (costs + switching[..., None]).min(axis=2)
            if self.new_day[step]:
                to_go = np.broadcast_to(to_go[-1], to_go.shape)

        storage, mode, left = reservoir.storage, int(self.mode_of(inflow)), self.starts_left
        chosen = []
        for step in range(len(gain)):
            if self.new_day[step]:
                left = self.max_starts or 0
            costs = cost_of_modes(step, np.array([storage]), after_step[step])[..., 0]
            best = int((costs[left_after[left, mode], modes] + switching[left, mode]).argmin())
            left, mode = left_after[left, mode, best], best
            storage = reservoir.after(storage, self.flows[mode] - outflow.flow[step])
            chosen.append(mode)
        return self.flows[chosen]

    def level_control(
        self, reservoir: Reservoir, outflow: Outflow, inflow: float, config: SupplyConfig
    ) -> np.ndarray:
        """The flows of float switches: each mode starts at a level, and all stop when full."""
        first, last, stop = np.multiply(config.control_fillings, reservoir.capacity)
        switches = np.linspace(first, last, len(self.flows) - 1)
        storage, mode, flows = reservoir.storage, int(self.mode_of(inflow)), []
        for available, demand in zip(self.available, outflow.flow, strict=True):
            called = int((storage < switches).sum())
            mode = 0 if storage >= stop else max(called, mode if storage < first else min(mode, 1))
            usable = self.flows[available]
            flows.append(usable[min(np.searchsorted(usable, self.flows[mode]), len(usable) - 1)])
            storage = reservoir.after(storage, flows[-1] - demand)
        return np.array(flows)

    def _costs(
        self, prices: np.ndarray | None, config: SupplyConfig
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of running, shape (steps, modes), and of switching, shape (from, to)."""
        switching = config.start_hours * self.flows[1] * self.starts
        if prices is None:
            prices = np.ones(len(self.available))
            switching += config.steady_hours * np.abs(self.flows - self.flows[:, None])
        cubic_metre = np.abs(prices).mean() * (self.powers[1:] / self.flows[1:]).max()
        running = np.outer(prices, self.powers) * STEP_HOURS / (cubic_metre or 1)
        return np.where(self.available, running, _FORBIDDEN), switching

    def _limited(self, switching: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The starts left after a switch, and its cost. Both have shape (starts left, from, to)."""
        if self.max_starts is None:
            return np.zeros_like(self.starts)[None], switching[None]
        left = np.arange(self.max_starts + 1)[:, None, None] - self.starts
        return np.maximum(left, 0), np.where(left < 0, _FORBIDDEN, switching)


def _penalties(bounds: Bounds, config: SupplyConfig) -> Callable[[int, np.ndarray], np.ndarray]:
    """A function from a step, and storages at its end, to their cost of being beyond the bounds."""
    under, over = -1, 1
    thresholds, sides, costs = zip(
        (0, under, config.shortfall_cost),
        (bounds.high_demand, under, config.high_demand_cost),
        (bounds.reserve, under, config.reserve_cost),
        (config.low_storage * bounds.capacity, under, config.low_cost),
        (bounds.ceiling, over, config.headroom_cost),
        (bounds.capacity, over, config.overflow_cost),
        strict=True,
    )
    by_step = np.column_stack(np.broadcast_arrays(*thresholds))[..., None]
    side, cost = np.array(sides, float)[:, None], STEP_HOURS * np.array(costs)
    return lambda step, storages: cost @ np.maximum(side * (storages[:, None] - by_step[step]), 0)


def _interpolate(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`values` of shape (any, modes, grid), at fractional `places` of shape (modes, count)."""
    last = values.shape[-1] - 1
    places = np.minimum(np.maximum(places, 0), last)
    below = np.minimum(places.astype(int), last - 1)
    modes = np.arange(len(places))[:, None]
    lower = values[:, modes, below]
    return lower + (places - below) * (values[:, modes, below + 1] - lower)
