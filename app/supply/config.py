"""The plan's grid, and its tuning constants."""

from dataclasses import dataclass

from app.core.time import HOUR, MINUTE, Duration

STEP: Duration = 15 * MINUTE
HORIZON: Duration = 48 * HOUR
STEPS = HORIZON // STEP
STEP_HOURS = STEP / HOUR


@dataclass(frozen=True)
class SupplyConfig:
    """Costs are in m3: a cost of 1 is that of pumping a cubic metre at the mean price."""

    # The margins inside the limits cover the forecast's error until a later plan can correct it.
    reaction_steps: int = 12
    reserve_factor: float = 1.5  # times the distance to p90, of the demand summed over that time
    headroom_factor: float = 0.5  # times the distance to p10
    surge_quantile: float = 0.99

    # Shares of the capacity.
    least_reserve: float = 0.04
    most_surge: float = 0.15
    most_reserve: float = 0.5
    most_headroom: float = 0.1
    low_storage: float = 0.35
    final_storage: float = 0.5
    steady_final_storage: float = 0.25  # under a steady inflow, the storage swings with the day

    most_refill_hours: float = 12  # of demand: a large reservoir may take days to refill

    # For each m3 and hour beyond a margin or a limit.
    low_cost: float = 0.02  # it breaks ties, so that a sudden draw seldom meets a low level
    reserve_cost: float = 3.0
    high_demand_cost: float = 30.0  # more, for the part of the reserve that p90 would take
    headroom_cost: float = 1.0
    shortfall_cost: float = 1000.0
    overflow_cost: float = 40.0
    final_cost: float = 5.0  # for each m3 that is missing at the end

    start_hours: float = 0.25  # a start costs as much as the smallest mode in this time
    change_hours: float = 0.1  # a change of flow costs as much as that flow in this time
    steady_hours: float = 2.0  # the same, where there is no tariff
    storage_points: int = 241

    # Plain level control starts the first mode and the last at these fillings, and stops at this.
    control_fillings: tuple[float, float, float] = (0.6, 0.3, 0.97)


DEFAULTS = SupplyConfig()
